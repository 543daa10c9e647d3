mock_provider "archive" {}
mock_provider "time" {}
mock_provider "google" {
  source = "./tests/mocks/google"
}

variables {
  project_id         = "acme-ops"
  region             = "us-central1"
  matrix             = "{ projects: [acme-prod], terraform: { states: 'gs://acme-tf/*.tfstate' }, slack: '#infra' }"
  slack_token_secret = "slack-token"
  monitoring         = { emails = ["platform@example.com"] }
}

run "functions" {
  assert {
    condition = alltrue([
      module.scheduled.function.build_config[0].entry_point == "scheduledAudit",
      module.on_demand.function.build_config[0].entry_point == "onDemandAudit",
    ])
    error_message = "Each function must start at its own entry point."
  }

  assert {
    condition = alltrue(flatten([
      for function in [module.on_demand.function, module.scheduled.function] : [
        function.build_config[0].runtime == "nodejs24",
        function.build_config[0].docker_repository == google_artifact_registry_repository.images.id,
        function.build_config[0].source[0].storage_source[0].bucket == output.bucket,
        function.build_config[0].source[0].storage_source[0].object == "deploy/source-${local.source_digest}.zip",
      ]
    ]))
    error_message = "Both functions must build on nodejs24 from an archive named after its contents."
  }

  assert {
    condition = alltrue(flatten([
      for function in [module.on_demand.function, module.scheduled.function] : [
        function.service_config[0].available_memory == "1Gi",
        function.service_config[0].available_cpu == "1",
        function.service_config[0].max_instance_request_concurrency == 1,
        function.service_config[0].max_instance_count <= 3,
        function.service_config[0].timeout_seconds == 300,
      ]
    ]))
    error_message = "Both functions must be sized and capped."
  }

  assert {
    condition = alltrue(flatten([
      for function in [module.on_demand.function, module.scheduled.function] : [
        function.service_config[0].environment_variables == tomap({
          GKE_PARITY_DEADLINE = "240s"
          GKE_PARITY_MATRIX   = "gs://acme-ops-gke-parity/deploy/parity.yaml"
          GKE_PARITY_STORE    = "gs://acme-ops-gke-parity"
          NODE_OPTIONS        = "--max-old-space-size=576 --max-semi-space-size=16"
        }),
      ]
    ]))
    error_message = "Both functions must be told the deadline, the matrix, the store and their heap."
  }

  assert {
    condition = alltrue(flatten([
      for function in [module.on_demand.function, module.scheduled.function] : [
        function.service_config[0].secret_environment_variables[0].key == "SLACK_BOT_TOKEN",
        function.service_config[0].secret_environment_variables[0].project_id == "acme-ops",
        function.service_config[0].secret_environment_variables[0].secret == "slack-token",
        function.service_config[0].secret_environment_variables[0].version == "latest",
      ]
    ]))
    error_message = "The token must come from Secret Manager."
  }

  assert {
    condition = alltrue([
      output.url == "https://on-demand.example",
      endswith(output.curl, "'https://on-demand.example/?format=text'"),
      output.browse == "gcloud run services proxy gke-parity-on-demand --project acme-ops --region us-central1 --port 8080",
      output.runtime_account_id == google_service_account.runtime.unique_id,
      output.run_now == "gcloud scheduler jobs run gke-parity --project acme-ops --location us-central1",
    ])
    error_message = "The outputs must point at the on-demand function and the job."
  }

  assert {
    condition     = alltrue([for api in google_project_service.api : api.disable_on_destroy == false])
    error_message = "Destroying one instance must not disable an API."
  }
}

run "archive" {
  command = plan

  assert {
    condition = alltrue([
      for source in data.archive_file.source.source :
      contains(local.build_files, source.filename) || can(regex("^(functions|shared)/.+\\.ts$", source.filename))
    ])
    error_message = "The archive must hold only the build files and the TypeScript sources."
  }

  assert {
    condition     = google_storage_bucket_object.source.source == data.archive_file.source.output_path
    error_message = "The archive must be what is uploaded."
  }
}

run "schedule" {
  command = plan

  assert {
    condition = alltrue([
      google_cloud_scheduler_job.audit.schedule == "*/15 * * * *",
      google_cloud_scheduler_job.audit.attempt_deadline == "330s",
      google_cloud_scheduler_job.audit.retry_config[0].retry_count == 3,
      google_cloud_scheduler_job.audit.retry_config[0].min_backoff_duration == "60s",
    ])
    error_message = "The job must outwait the function, and retry past a dead run's lease."
  }

  assert {
    condition = alltrue([
      google_cloud_scheduler_job.audit.http_target[0].http_method == "POST",
      google_cloud_scheduler_job.audit.http_target[0].uri == "https://scheduled.example/",
      google_cloud_scheduler_job.audit.http_target[0].oidc_token[0].audience == "https://scheduled.example",
      google_cloud_scheduler_job.audit.http_target[0].oidc_token[0].service_account_email == output.service_accounts.scheduler,
    ])
    error_message = "The job must POST to the scheduled function with its own identity token."
  }
}

run "store" {
  command = plan

  assert {
    condition = alltrue([
      length(google_storage_bucket.store.lifecycle_rule) == 1,
      one(google_storage_bucket.store.lifecycle_rule[0].condition).age == 30,
      one(google_storage_bucket.store.lifecycle_rule[0].condition).matches_prefix == tolist(["reports/", "snapshots/"]),
    ])
    error_message = "Only reports and snapshots may expire."
  }

  assert {
    condition     = google_storage_bucket.store.soft_delete_policy[0].retention_duration_seconds == 0 && !google_storage_bucket.store.force_destroy
    error_message = "Old ledgers must not pile up, and a destroy must not empty the bucket unasked."
  }

  assert {
    condition     = google_storage_bucket_object.matrix.content == var.matrix
    error_message = "The matrix must be uploaded as written, so that line numbers in errors hold."
  }
}

run "monitoring" {
  command = plan

  variables {
    monitoring = { channels = ["projects/acme-ops/notificationChannels/1"], emails = ["platform@example.com"] }
  }

  assert {
    condition = alltrue([
      strcontains(google_logging_metric.heartbeat.filter, "service_name=\"gke-parity-scheduled\" AND jsonPayload.event=\"heartbeat\""),
      startswith(google_monitoring_alert_policy.silent.conditions[0].condition_prometheus_query_language[0].query, "absent("),
      strcontains(google_monitoring_alert_policy.silent.conditions[0].condition_prometheus_query_language[0].query, "user_${google_logging_metric.heartbeat.name}{"),
      strcontains(google_monitoring_alert_policy.silent.conditions[0].condition_prometheus_query_language[0].query, "[30m]"),
      google_monitoring_alert_policy.silent.conditions[0].condition_prometheus_query_language[0].duration == "1800s",
    ])
    error_message = "An hour without a scheduled heartbeat must alert."
  }

  assert {
    condition = alltrue([
      strcontains(google_monitoring_alert_policy.failing.conditions[0].condition_matched_log[0].filter, "\"gke-parity-scheduled\" AND jsonPayload.event=\"run-failed\""),
      strcontains(google_monitoring_alert_policy.failing.conditions[0].condition_matched_log[0].filter, "\"gke-parity-on-demand\" AND jsonPayload.event=\"run-failed\""),
      strcontains(google_monitoring_alert_policy.failing.conditions[0].condition_matched_log[0].filter, "job_id=\"gke-parity\""),
      strcontains(google_monitoring_alert_policy.failing.conditions[0].condition_matched_log[0].filter, "NOT httpRequest.status=503"),
    ])
    error_message = "Failed runs and failed attempts must alert, and a lost lease must not."
  }

  assert {
    condition = alltrue([
      for policy in [google_monitoring_alert_policy.failing, google_monitoring_alert_policy.silent] :
      policy.notification_channels == tolist([
        "projects/acme-ops/notificationChannels/1",
        google_monitoring_notification_channel.email["platform@example.com"].name,
      ])
    ])
    error_message = "Both alerts must reach every channel."
  }
}

run "editing_the_matrix_needs_no_build" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod, acme-test], slack: '#other' }"
  }

  assert {
    condition     = google_storage_bucket_object.source.name == "deploy/source-${local.source_digest}.zip" && endswith(data.archive_file.source.output_path, ".zip")
    error_message = "The archive must be neither renamed nor written again."
  }

  assert {
    condition = alltrue(flatten([
      for function in [module.on_demand.function, module.scheduled.function] : [
        function.service_config[0].environment_variables.GKE_PARITY_MATRIX == "gs://acme-ops-gke-parity/deploy/parity.yaml",
      ]
    ]))
    error_message = "The functions must keep their settings."
  }
}

run "longest_interval_and_deadline" {
  command = plan

  variables {
    interval_minutes = 720
    deadline_seconds = 1680
  }

  assert {
    condition     = google_cloud_scheduler_job.audit.schedule == "0 */12 * * *" && google_cloud_scheduler_job.audit.attempt_deadline == "1770s"
    error_message = "The attempt must fit Cloud Scheduler's 30 minutes."
  }

  assert {
    condition     = local.heartbeat_minutes > 720 && local.heartbeat_minutes * 2 <= 25 * 60
    error_message = "The alert must span an interval and fit Monitoring's 25 hours."
  }
}

run "secret_in_another_project" {
  command = plan

  variables {
    slack_token_secret = "projects/acme-vault/secrets/slack/versions/7"
  }

  assert {
    condition = alltrue(flatten([
      for function in [module.on_demand.function, module.scheduled.function] : [
        function.service_config[0].secret_environment_variables[0].project_id == "acme-vault",
        function.service_config[0].secret_environment_variables[0].secret == "slack",
        function.service_config[0].secret_environment_variables[0].version == "7",
      ]
    ]))
    error_message = "The functions must read the pinned version."
  }

  assert {
    condition     = google_secret_manager_secret_iam_member.runtime_reads_token[0].project == "acme-vault"
    error_message = "Access must be granted in the secret's project."
  }
}

run "a_second_instance_shares_no_name" {
  command = plan

  variables {
    name = "edge-fleet-of-europe"
  }

  assert {
    condition = alltrue([
      for name in [
        google_artifact_registry_repository.images.repository_id,
        google_cloud_scheduler_job.audit.name,
        module.on_demand.function.name,
        module.scheduled.function.name,
        google_logging_metric.heartbeat.name,
        google_project_iam_custom_role.watcher["acme-prod"].role_id,
        google_service_account.builder.account_id,
        google_service_account.runtime.account_id,
        google_service_account.scheduler.account_id,
        google_storage_bucket.store.name,
      ] : strcontains(replace(name, "_", "-"), var.name)
    ])
    error_message = "Every name must carry the instance's."
  }

  assert {
    condition     = length(google_service_account.scheduler.account_id) <= 30
    error_message = "The longest name must fit a service account id."
  }
}

run "nobody_is_paged_unasked" {
  command = plan

  assert {
    condition     = length(google_monitoring_alert_policy.finding) == 0
    error_message = "Findings must page nobody by default."
  }
}

run "paging_from_warning" {
  command = plan

  variables {
    paging = { channels = ["projects/acme-ops/notificationChannels/7"], min_severity = "warning" }
  }

  assert {
    condition     = endswith(google_monitoring_alert_policy.finding[0].conditions[0].condition_matched_log[0].filter, ")) AND jsonPayload.event=\"finding-announced\" AND (jsonPayload.finding_severity=\"warning\" OR jsonPayload.finding_severity=\"critical\")")
    error_message = "Warnings and critical findings must page."
  }

  assert {
    condition     = google_monitoring_alert_policy.finding[0].notification_channels == tolist(var.paging.channels) && !contains(google_monitoring_alert_policy.failing.notification_channels, var.paging.channels[0])
    error_message = "Paging and monitoring must keep their own channels."
  }
}

run "destinations_without_slack" {
  command = plan

  variables {
    matrix             = "{ projects: [acme-prod], slack: { for: 15m }, notify: { on-call: { type: pagerduty }, tickets: webhook } }"
    slack_token_secret = null
    notify = {
      secrets            = { on-call = "routing-key", tickets = "projects/acme-vault/secrets/hook" }
      pagerduty_endpoint = "https://events.eu.pagerduty.com"
    }
  }

  assert {
    condition = alltrue([
      for function in [module.scheduled.function, module.on_demand.function] :
      { for each in function.service_config[0].secret_environment_variables : each.key => each.secret } == { GKE_PARITY_NOTIFY_ON_CALL = "routing-key", GKE_PARITY_NOTIFY_TICKETS = "hook" }
    ])
    error_message = "Both functions get each destination's secret, and no Slack token."
  }

  assert {
    condition     = google_secret_manager_secret_iam_member.runtime_reads_credentials["GKE_PARITY_NOTIFY_TICKETS"].project == "acme-vault" && length(google_secret_manager_secret_iam_member.runtime_reads_token) == 0
    error_message = "The runtime may read those secrets, and no other."
  }

  assert {
    condition     = local.environment.GKE_PARITY_PAGERDUTY_ENDPOINT == "https://events.eu.pagerduty.com"
    error_message = "PagerDuty's endpoint reaches the functions."
  }
}
