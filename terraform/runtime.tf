locals {
  watch_permissions = concat(
    [
      "compute.instanceGroupManagers.get",
      "compute.instanceGroupManagers.list",
      "compute.machineTypes.list",
      "compute.zones.list",
      "container.clusters.get",
      "container.clusters.list",
    ],
    var.access.audit_logs ? ["logging.logEntries.list"] : [],
    local.reads_quotas ? ["cloudquotas.quotas.get", "compute.projects.get", "compute.regions.list", "compute.subnetworks.list"] : [],
  )
  reads_quotas = coalesce(var.access.quotas, local.matrix_needs_quotas)

  granted_projects = var.access.projects ? local.watched_projects : toset([])

  # The hash lets auditors of the same name, in different projects, watch one project.
  watcher_role_id = "${replace(var.name, "-", "_")}_watcher_${substr(sha256(var.project_id), 0, 8)}"
}

resource "google_service_account" "runtime" {
  project      = var.project_id
  account_id   = "${var.name}-runtime"
  display_name = "Runs the ${var.name} audits"

  depends_on = [google_project_service.api]
}

# The predefined viewer roles would also connect to clusters and read instance metadata.
resource "google_project_iam_custom_role" "watcher" {
  for_each = local.granted_projects

  project     = each.key
  role_id     = local.watcher_role_id
  title       = "${var.name} watcher"
  description = "What the ${var.name} auditor in ${var.project_id} reads."
  permissions = local.watch_permissions

  depends_on = [google_project_service.api]
}

resource "google_project_iam_member" "runtime_watches" {
  for_each = local.granted_projects

  project = each.key
  role    = google_project_iam_custom_role.watcher[each.key].name
  member  = google_service_account.runtime.member
}

resource "google_storage_bucket_iam_member" "runtime_reads_store" {
  bucket = google_storage_bucket.store.name
  role   = "roles/storage.objectViewer"
  member = google_service_account.runtime.member
}

resource "google_storage_bucket_iam_member" "runtime_writes_store" {
  bucket = google_storage_bucket.store.name
  role   = "roles/storage.objectUser"
  member = google_service_account.runtime.member

  condition {
    title      = "Not the matrix or the source"
    expression = "!resource.name.startsWith(\"${local.store_objects}${local.deploy_prefix}\")"
  }
}
