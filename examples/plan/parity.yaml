# A pull request gives the primary larger machines, which `ignore_changes` hides, and shrinks the standby.
# The clusters are made up; Terraform wrote both plans.
version: 1
groups:
  shop:
    clusters: [acme-shop/us-central1/primary, acme-shop/us-east1/standby]
    reference: acme-shop/us-central1/primary
    same: all
