variable "name" {}
variable "region" {}
variable "pools" {}

locals {
  pools = { for pool in var.pools : pool.name => pool }
}

resource "google_container_cluster" "this" {
  project                  = "acme-shop"
  name                     = var.name
  location                 = var.region
  initial_node_count       = 1
  remove_default_node_pool = true
}

resource "google_container_node_pool" "this" {
  for_each = local.pools
  name     = each.key
  cluster  = google_container_cluster.this.id

  autoscaling {
    max_node_count = each.value.most
  }

  node_config {
    machine_type = each.value.machine
  }

  lifecycle {
    ignore_changes = [node_config]
  }
}
