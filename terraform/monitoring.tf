locals {
  notification_channels = concat(
    var.monitoring.channels,
    [for channel in google_monitoring_notification_channel.email : channel.name],
  )

  function_logs = {
    for key, function in local.functions : key => join(" AND ", [
      "resource.type=\"cloud_run_revision\"",
      "resource.labels.location=\"${var.region}\"",
      "resource.labels.service_name=\"${function.name}\"",
    ])
  }
  scheduler_logs = join(" AND ", [
    "resource.type=\"cloud_scheduler_job\"",
    "resource.labels.location=\"${var.region}\"",
    "resource.labels.job_id=\"${google_cloud_scheduler_job.audit.name}\"",
  ])

  # One interval, and time for a run's retries. The alert looks back this far and then waits
  # as long again, which gives a new deployment time for its first run.
  heartbeat_minutes = var.interval_minutes + 15
}

check "someone_is_notified" {
  assert {
    condition     = length(var.monitoring.channels) + length(var.monitoring.emails) > 0
    error_message = "Nobody is told if the auditor stops, and a dead auditor looks like a clean fleet. Set monitoring.emails or monitoring.channels."
  }
}

resource "google_monitoring_notification_channel" "email" {
  for_each = var.monitoring.emails

  project      = var.project_id
  type         = "email"
  display_name = "${var.name}: ${each.key}"
  labels       = { email_address = each.key }
  user_labels  = var.labels

  depends_on = [google_project_service.api]
}

# Scheduled runs only: a run on demand must not hide a broken schedule.
resource "google_logging_metric" "heartbeat" {
  project     = var.project_id
  name        = "${replace(var.name, "-", "_")}_heartbeat"
  description = "Scheduled ${var.name} audits that delivered their alerts."
  filter      = "${local.function_logs.scheduled} AND jsonPayload.event=\"heartbeat\""

  metric_descriptor {
    metric_kind = "DELTA"
    value_type  = "INT64"
  }

  depends_on = [google_project_service.api]
}

resource "google_monitoring_alert_policy" "silent" {
  project               = var.project_id
  display_name          = "${var.name}: audits have stopped"
  severity              = "CRITICAL"
  combiner              = "OR"
  notification_channels = local.notification_channels
  user_labels           = var.labels

  conditions {
    display_name = "No heartbeat for ${local.heartbeat_minutes * 2} minutes"

    # PromQL, because a metric-absence condition stays quiet for a function that never ran.
    condition_prometheus_query_language {
      query               = "absent(sum(increase(logging_googleapis_com:user_${google_logging_metric.heartbeat.name}{monitored_resource=\"cloud_run_revision\"}[${local.heartbeat_minutes}m])) > 0)"
      duration            = "${local.heartbeat_minutes * 60}s"
      evaluation_interval = "60s"
      # A new log metric takes a while to reach Monitoring.
      disable_metric_validation = true
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "No scheduled audit has finished, so the lack of alerts does not mean a clean fleet. Check that the Cloud Scheduler job `${google_cloud_scheduler_job.audit.name}` is enabled, then read the logs of `${local.functions.scheduled.name}`."
  }
}

resource "google_monitoring_alert_policy" "failing" {
  project               = var.project_id
  display_name          = "${var.name}: an audit failed"
  severity              = "ERROR"
  combiner              = "OR"
  notification_channels = local.notification_channels
  user_labels           = var.labels

  conditions {
    display_name = "A run failed, crashed or timed out"

    # A crash or a timeout shows only in the platform's logs. A 503 alone is a run that
    # lost the lease, which is normal.
    condition_matched_log {
      filter = join(" OR ", formatlist("(%s)", [
        "${local.function_logs.scheduled} AND jsonPayload.event=\"run-failed\"",
        "${local.function_logs.on_demand} AND jsonPayload.event=\"run-failed\"",
        "${local.function_logs.scheduled} AND log_id(\"run.googleapis.com/varlog/system\") AND severity>=ERROR",
        "${local.scheduler_logs} AND log_id(\"cloudscheduler.googleapis.com/executions\") AND severity>=ERROR AND NOT httpRequest.status=503",
      ]))
    }
  }

  alert_strategy {
    auto_close = "3600s"
    notification_rate_limit {
      period = "3600s"
    }
  }

  documentation {
    mime_type = "text/markdown"
    content   = "The matching log entry gives the cause. For a timeout, raise the module's `deadline_seconds`; for an exceeded memory limit, raise `memory`. A scheduled run is retried three times."
  }
}
