locals {
  # A run ends itself at its deadline. The margin covers a cold start and giving back the lease.
  timeout_seconds = var.deadline_seconds + 60

  # A little over half of the memory. Left to itself, Node may size its heap by the host and collect too late.
  heap_megabytes = 576 * tonumber(trimsuffix(var.memory, "Gi"))

  functions = {
    on_demand = {
      name        = "${var.name}-on-demand"
      description = "Audits the fleet on request."
      entry_point = "onDemandAudit"
      ingress     = var.ingress
      instances   = 3
    }
    scheduled = {
      name        = "${var.name}-scheduled"
      description = "Audits the fleet and sends alerts."
      entry_point = "scheduledAudit"
      # Cloud Scheduler in the same project counts as internal.
      ingress = "ALLOW_INTERNAL_ONLY"
      # With one instance, a retry would queue behind the run that hangs.
      instances = 2
    }
  }

  function_settings = {
    builder         = google_service_account.builder.name
    kms_key         = var.kms_key
    labels          = var.labels
    memory          = var.memory
    project_id      = var.project_id
    region          = var.region
    repository      = google_artifact_registry_repository.images.id
    runtime_account = google_service_account.runtime.email
    secrets         = local.secrets
    source          = { bucket = google_storage_bucket_object.source.bucket, name = google_storage_bucket_object.source.name }
    timeout_seconds = local.timeout_seconds
    vpc             = var.vpc
    worker_pool     = var.build_worker_pool

    environment = { for name, value in local.environment : name => value if value != null }
  }

  environment = {
    AWS_ENDPOINT_URL_S3 = var.backends.aws.endpoint
    AWS_REGION          = var.backends.aws.region
    AWS_ROLE_ARN        = var.backends.aws.role_arn
    GKE_PARITY_DEADLINE = "${var.deadline_seconds}s"
    GKE_PARITY_MATRIX   = "gs://${google_storage_bucket.store.name}/${google_storage_bucket_object.matrix.name}"
    GKE_PARITY_STORE    = "gs://${google_storage_bucket.store.name}"
    NODE_OPTIONS        = "--max-old-space-size=${local.heap_megabytes} --max-semi-space-size=16"
    TF_HTTP_ADDRESS     = var.backends.http_address

    GKE_PARITY_PAGERDUTY_ENDPOINT = var.notify.pagerduty_endpoint
  }

  on_demand_service = module.on_demand.function.service_config[0]
  scheduled_service = module.scheduled.function.service_config[0]
}

# A new grant takes minutes to work, and a function's deployment fails without these. The wait repeats only when they change.
resource "time_sleep" "function_grants" {
  create_duration = "${var.grant_wait_seconds}s"

  triggers = {
    grants = join(" ", [
      for grant in concat([
        google_artifact_registry_repository_iam_member.builder_writes_images,
        google_project_iam_member.builder_reads_source,
        google_project_iam_member.builder_writes_logs,
        ], google_secret_manager_secret_iam_member.runtime_reads_token, [
        google_storage_bucket_iam_member.runtime_reads_store,
        google_storage_bucket_iam_member.runtime_writes_store,
      ], values(google_secret_manager_secret_iam_member.runtime_reads_credentials)) : grant.id
    ])
  }
}

module "scheduled" {
  source   = "./function"
  function = local.functions.scheduled
  settings = local.function_settings

  depends_on = [time_sleep.function_grants]
}

module "on_demand" {
  source   = "./function"
  function = local.functions.on_demand
  settings = local.function_settings

  # A region's first function creates Google's staging bucket. If two do that at once, one fails with a 409.
  depends_on = [module.scheduled]
}
