output "browse" {
  description = "Command that serves the on-demand pages at http://localhost:8080, for one of the invokers."
  value       = local.proxy_command
}

output "bucket" {
  description = "Name of the bucket with the matrix, the ledger, snapshots and reports."
  value       = google_storage_bucket.store.name
}

output "curl" {
  description = "Command that audits now and prints the report, for one of the invokers."
  value       = "curl -sS --fail-with-body -H \"Authorization: Bearer $(gcloud auth print-identity-token)\" '${local.on_demand_service.uri}/?format=text'"
}

output "last_run" {
  description = "Command that prints when the scheduler last started a run, and how that ended."
  value       = "gcloud scheduler jobs describe ${google_cloud_scheduler_job.audit.name} --project ${var.project_id} --location ${var.region} --format='yaml(lastAttemptTime,status)'"
}

output "run_now" {
  description = "Command that starts the scheduled audit at once. It does not wait for the result: a run that fails, or is refused while a new grant spreads, is retried three times."
  value       = "gcloud scheduler jobs run ${google_cloud_scheduler_job.audit.name} --project ${var.project_id} --location ${var.region}"
}

output "runtime_account_id" {
  description = "Numeric id of the runtime identity, which an AWS role's trust policy names as accounts.google.com:sub."
  value       = google_service_account.runtime.unique_id
}

output "service_accounts" {
  description = "Email addresses of the builder, runtime and scheduler identities."
  value = {
    builder   = google_service_account.builder.email
    runtime   = google_service_account.runtime.email
    scheduler = google_service_account.scheduler.email
  }
}

output "url" {
  description = "URL of the on-demand function, and the audience of its identity tokens."
  value       = local.on_demand_service.uri
}

output "watched" {
  description = "The projects, parents (folders and organisations) and state buckets that the runtime identity reads, the permissions it needs on the first two, and the prefixes of the objects that it reads in each bucket."
  value = {
    parent_permissions = local.parent_permissions
    parents            = local.watched_parents
    permissions        = local.watch_permissions
    projects           = local.watched_projects
    state_buckets      = local.state_buckets
    state_prefixes     = local.state_prefixes
  }
}
