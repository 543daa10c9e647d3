locals {
  paged_severities = var.paging.min_severity == "warning" ? ["warning", "critical"] : ["critical"]
}

# The functions log one entry when an incident has something new, about the worst of it.
resource "google_monitoring_alert_policy" "finding" {
  count = length(var.paging.channels) > 0 ? 1 : 0

  project               = var.project_id
  display_name          = "${var.name}: a new finding"
  severity              = upper(var.paging.min_severity)
  combiner              = "OR"
  notification_channels = var.paging.channels
  user_labels           = var.labels

  conditions {
    display_name = "A ${join(" or ", local.paged_severities)} finding was announced"

    condition_matched_log {
      # The on-demand function announces findings too, when it is asked to notify.
      filter = join(" AND ", [
        "(${join(" OR ", formatlist("(%s)", values(local.function_logs)))})",
        "jsonPayload.event=\"finding-announced\"",
        "(${join(" OR ", formatlist("jsonPayload.finding_severity=\"%s\"", local.paged_severities))})",
      ])

      # Monitoring opens an incident for each set of labels, and so one for each entry.
      label_extractors = {
        for field in ["cluster", "finding_id", "finding_severity", "group", "message"] : field => "EXTRACT(jsonPayload.${field})"
      }
    }
  }

  alert_strategy {
    # Monitoring never hears that a finding was fixed.
    auto_close = "86400s"
    # The shortest that Monitoring allows.
    notification_rate_limit {
      period = "300s"
    }
  }

  documentation {
    mime_type = "text/markdown"
    subject   = "${var.name}: $${log.extracted_label.finding_severity} finding $${log.extracted_label.finding_id}"
    content   = <<-EOT
      ```
      $${log.extracted_label.message}
      ```

      Monitoring is not told when this is fixed. To open the last report, run `${local.proxy_command}` and visit ${local.proxied_report}.
    EOT
  }

  depends_on = [google_project_service.api]
}
