provider "google" {}

module "site" {
  source   = "./site"
  for_each = var.sites

  name   = each.key
  region = each.value.region
  pools  = each.value.pools
}

variable "sites" {
  type = any
}
