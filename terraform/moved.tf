# These let a deployment of an earlier release upgrade without recreating anything.
moved {
  from = google_cloudfunctions2_function.audit["scheduled"]
  to   = module.scheduled.google_cloudfunctions2_function.audit
}

moved {
  from = google_cloudfunctions2_function.audit["on_demand"]
  to   = module.on_demand.google_cloudfunctions2_function.audit
}

moved {
  from = google_cloud_run_v2_service_iam_binding.invokers["scheduled"]
  to   = google_cloud_run_v2_service_iam_binding.scheduler_invokes
}

moved {
  from = google_cloud_run_v2_service_iam_binding.invokers["on_demand"]
  to   = google_cloud_run_v2_service_iam_binding.invokers_invoke[0]
}

moved {
  from = google_secret_manager_secret_iam_member.runtime_reads_token
  to   = google_secret_manager_secret_iam_member.runtime_reads_token[0]
}
