# A state bucket often holds other teams' states, and their secrets. So its objects are granted by the matrix's prefixes.
locals {
  granted_buckets = var.access.state_buckets ? local.state_buckets : toset([])

  # Each address up to its first glob character. NAME.tf covers both NAME.tfstate and its lock, NAME.tflock.
  written_prefixes = {
    for bucket in local.state_buckets : bucket => [
      for glob in local.states :
      replace(regex("^[^*?\\[{(!+@|\\\\]*", trimprefix(trimspace(glob), "gs://${bucket}/")), "/\\.tfs[a-z]*$/", ".tf")
      if startswith(glob, "gs://${bucket}/")
    ]
  }

  # A condition may have 12 operators. More prefixes than that are cut to the greatest length at which 12 are left.
  state_prefixes = {
    for bucket, prefixes in local.written_prefixes : bucket => [
      for cut in [
        for size in range(min(1000, max([for prefix in prefixes : length(prefix)]...)), -1, -1) :
        toset([for prefix in prefixes : substr(prefix, 0, size)])
      ] : cut if length(cut) <= 12
    ][0]
  }
}

# Only a bucket with uniform bucket-level access takes a condition.
data "google_storage_bucket" "states" {
  for_each = toset([for bucket in local.granted_buckets : bucket if !contains(local.state_prefixes[bucket], "")])

  name = each.key
  # Any project will do. Without one, the provider asks Compute Engine for the bucket's.
  project = var.project_id
}

resource "google_storage_bucket_iam_member" "runtime_reads_states" {
  for_each = local.granted_buckets

  bucket = each.key
  role   = "roles/storage.objectViewer"
  member = google_service_account.runtime.member

  dynamic "condition" {
    for_each = [for name, bucket in data.google_storage_bucket.states : name if name == each.key && bucket.uniform_bucket_level_access]
    content {
      title = "Only the states in the matrix"
      # Listing is a permission on the bucket itself, which shows every object's name and none of its content.
      expression = join(" || ", concat(
        ["resource.name == \"projects/_/buckets/${each.key}\""],
        [
          for prefix in local.state_prefixes[each.key] :
          "resource.name.startsWith(${jsonencode("projects/_/buckets/${each.key}/objects/${prefix}")})"
        ],
      ))
    }
  }
}
