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
  invokers           = ["group:platform@example.com"]
}

run "runtime" {
  assert {
    condition = alltrue(flatten([
      for function in [module.on_demand.function, module.scheduled.function] : [
        function.service_config[0].service_account_email == output.service_accounts.runtime,
      ]
    ]))
    error_message = "Both functions must run as the runtime identity."
  }

  assert {
    condition = keys(google_project_iam_custom_role.watcher) == ["acme-prod"] && google_project_iam_custom_role.watcher["acme-prod"].permissions == toset([
      "compute.instanceGroupManagers.get",
      "compute.instanceGroupManagers.list",
      "compute.machineTypes.list",
      "compute.zones.list",
      "container.clusters.get",
      "container.clusters.list",
    ])
    error_message = "The runtime may only list, and only in watched projects."
  }

  assert {
    condition = [
      for grant in [
        google_project_iam_member.runtime_watches["acme-prod"],
        google_secret_manager_secret_iam_member.runtime_reads_token[0],
        google_storage_bucket_iam_member.runtime_reads_states["acme-tf"],
        google_storage_bucket_iam_member.runtime_reads_store,
        google_storage_bucket_iam_member.runtime_writes_store,
      ] : grant.role if grant.member == google_service_account.runtime.member
      ] == [
      google_project_iam_custom_role.watcher["acme-prod"].name,
      "roles/secretmanager.secretAccessor",
      "roles/storage.objectViewer",
      "roles/storage.objectViewer",
      "roles/storage.objectUser",
    ]
    error_message = "The runtime must hold these roles."
  }

  assert {
    condition = alltrue([
      google_storage_bucket_iam_member.runtime_writes_store.bucket == output.bucket,
      google_storage_bucket_iam_member.runtime_writes_store.condition[0].expression == "!resource.name.startsWith(\"projects/_/buckets/acme-ops-gke-parity/objects/deploy/\")",
      startswith(google_storage_bucket_object.matrix.name, "deploy/"),
      startswith(google_storage_bucket_object.source.name, "deploy/"),
    ])
    error_message = "The runtime may write to its store, but not its matrix or its code."
  }
}

run "builder" {
  command = plan

  assert {
    condition = alltrue(flatten([
      for function in [module.on_demand.function, module.scheduled.function] : [
        function.build_config[0].service_account == google_service_account.builder.name,
      ]
    ]))
    error_message = "Both functions must be built by the builder."
  }

  assert {
    condition = [
      for grant in [
        google_artifact_registry_repository_iam_member.builder_writes_images,
        google_project_iam_member.builder_reads_source,
        google_project_iam_member.builder_writes_logs,
      ] : grant.role if grant.member == google_service_account.builder.member
      ] == [
      "roles/artifactregistry.writer",
      "roles/storage.objectViewer",
      "roles/logging.logWriter",
    ]
    error_message = "The builder must hold these roles."
  }

  assert {
    condition = google_project_iam_member.builder_reads_source.condition[0].expression == join(" || ", [
      "resource.name.startsWith(\"projects/_/buckets/acme-ops-gke-parity/objects/deploy/source-\")",
      "resource.name.startsWith(\"projects/_/buckets/gcf-v2-sources-\")",
      "resource.name.startsWith(\"projects/_/buckets/gcf-v2-uploads-\")",
      "resource.name.startsWith(\"projects/_/buckets/run-sources-\")",
    ])
    error_message = "The builder may read only function sources."
  }
}

run "callers" {
  command = plan

  assert {
    condition = alltrue([
      google_cloud_run_v2_service_iam_binding.scheduler_invokes.name == "gke-parity-scheduled",
      google_cloud_run_v2_service_iam_binding.scheduler_invokes.role == "roles/run.invoker",
      google_cloud_run_v2_service_iam_binding.scheduler_invokes.members == toset([google_service_account.scheduler.member]),
      module.scheduled.function.service_config[0].ingress_settings == "ALLOW_INTERNAL_ONLY",
    ])
    error_message = "Only the scheduler may call the scheduled function."
  }

  assert {
    condition = alltrue([
      google_cloud_run_v2_service_iam_binding.invokers_invoke[0].name == "gke-parity-on-demand",
      google_cloud_run_v2_service_iam_binding.invokers_invoke[0].members == toset(var.invokers),
      google_cloud_run_v2_service_iam_binding.invokers_look_up[0].name == "gke-parity-on-demand",
      google_cloud_run_v2_service_iam_binding.invokers_look_up[0].members == toset(var.invokers),
    ])
    error_message = "Only the invokers may call the on-demand function."
  }

  assert {
    condition = alltrue([
      google_storage_bucket_iam_binding.invokers_read_reports[0].members == toset(var.invokers),
      google_storage_bucket_iam_binding.invokers_read_reports[0].role == "roles/storage.objectViewer",
      google_storage_bucket_iam_binding.invokers_read_reports[0].condition[0].expression == "resource.name.startsWith(\"projects/_/buckets/acme-ops-gke-parity/objects/reports/\")",
      google_storage_bucket_iam_binding.invokers_read_latest[0].members == toset(var.invokers),
      google_storage_bucket_iam_binding.invokers_read_latest[0].condition[0].expression == "resource.name == \"projects/_/buckets/acme-ops-gke-parity/objects/latest.html\"",
    ])
    error_message = "Invokers may read reports and nothing else in the bucket."
  }

  assert {
    condition     = google_storage_bucket.store.public_access_prevention == "enforced" && google_storage_bucket.store.uniform_bucket_level_access
    error_message = "The bucket must be private."
  }
}

run "no_invokers" {
  command = plan

  variables {
    invokers = []
  }

  assert {
    condition     = length(google_cloud_run_v2_service_iam_binding.invokers_invoke) + length(google_cloud_run_v2_service_iam_binding.invokers_look_up) == 0 && length(google_storage_bucket_iam_binding.invokers_read_reports) == 0
    error_message = "Without invokers nobody may call or read."
  }
}

run "audit_logs" {
  command = plan

  variables {
    access = { audit_logs = true }
  }

  assert {
    condition     = contains(google_project_iam_custom_role.watcher["acme-prod"].permissions, "logging.logEntries.list")
    error_message = "The role must read logs when asked to."
  }
}

run "access_granted_elsewhere" {
  command = plan

  variables {
    access = { projects = false, state_buckets = false }
  }

  assert {
    condition     = length(google_project_iam_custom_role.watcher) + length(google_project_iam_member.runtime_watches) + length(google_storage_bucket_iam_member.runtime_reads_states) == 0
    error_message = "Nothing may be granted on watched projects or state buckets."
  }

  assert {
    condition     = output.watched.projects == toset(["acme-prod"]) && output.watched.state_buckets == toset(["acme-tf"])
    error_message = "The output must still say what to grant."
  }
}

run "quotas_for_a_groups_headroom_check" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], groups: { ci: { checks: { headroom: info } } }, slack: '#infra' }"
  }

  assert {
    condition     = length(setsubtract(["cloudquotas.quotas.get", "compute.regions.list"], google_project_iam_custom_role.watcher["acme-prod"].permissions)) == 0 && contains(keys(google_project_service.api), "cloudquotas")
    error_message = "Quotas must be readable."
  }
}

run "quotas_for_a_rule" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], groups: { ci: { pools: { main: { same: [reachable_nodes] } } } }, slack: '#infra' }"
  }

  assert {
    condition     = length(setsubtract(["cloudquotas.quotas.get", "compute.regions.list"], google_project_iam_custom_role.watcher["acme-prod"].permissions)) == 0 && contains(keys(google_project_service.api), "cloudquotas")
    error_message = "Quotas must be readable."
  }
}

run "quotas_withheld" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], checks: { headroom: warning }, slack: '#infra' }"
    access = { quotas = false }
  }

  assert {
    condition     = length(setintersection(["cloudquotas.quotas.get", "compute.regions.list"], output.watched.permissions)) == 0
    error_message = "The input must win over the matrix."
  }
}

run "a_folder_granted_elsewhere" {
  command = plan

  variables {
    matrix = "{ discover: { under: folders/123 }, slack: '#infra' }"
    access = { projects = false }
  }

  assert {
    condition     = length(data.google_folder.watched) + length(google_organization_iam_custom_role.watcher) + length(google_folder_iam_member.runtime_watches) == 0
    error_message = "Nothing may be read or granted on the folder."
  }

  assert {
    condition     = output.watched.parents == toset(["folders/123"])
    error_message = "The output must still say what to grant."
  }
}

run "states_by_prefix" {
  command = plan

  variables {
    matrix = <<-EOT
      projects: [acme-prod]
      slack: "#infra"
      terraform:
        states:
          - gs://acme-tf/gke/**/*.tfstate
          - gs://acme-tf/edge/env-?/
          - gs://acme-tf/one/default.tfstate
          - gs://acme-tf/say "hi"/{a,b}.tfstate
          - gs://acme-tf-all/gke/
          - gs://acme-tf-all/**/gke.tfstate
          - gs://acme-tf-acl/gke/
    EOT
  }

  override_data {
    target = data.google_storage_bucket.states["acme-tf"]
    values = { uniform_bucket_level_access = true }
  }

  override_data {
    target = data.google_storage_bucket.states["acme-tf-acl"]
    values = { uniform_bucket_level_access = false }
  }

  assert {
    condition = google_storage_bucket_iam_member.runtime_reads_states["acme-tf"].condition[0].expression == join(" || ", [
      "resource.name == \"projects/_/buckets/acme-tf\"",
      "resource.name.startsWith(\"projects/_/buckets/acme-tf/objects/edge/env-\")",
      "resource.name.startsWith(\"projects/_/buckets/acme-tf/objects/gke/\")",
      "resource.name.startsWith(\"projects/_/buckets/acme-tf/objects/one/default.tf\")",
      "resource.name.startsWith(\"projects/_/buckets/acme-tf/objects/say \\\"hi\\\"/\")",
    ])
    error_message = "The runtime may list the bucket, and read only the matrix's states and their locks."
  }

  assert {
    condition     = alltrue([for bucket in ["acme-tf-all", "acme-tf-acl"] : length(google_storage_bucket_iam_member.runtime_reads_states[bucket].condition) == 0])
    error_message = "A glob from the bucket's top needs no condition, and a bucket with ACLs takes none."
  }
}

run "more_prefixes_than_a_condition_holds" {
  command = plan

  variables {
    matrix = jsonencode({
      projects  = ["acme-prod"]
      slack     = "#infra"
      terraform = { states = [for pair in setproduct(["dev", "prd"], range(10)) : "gs://acme-tf/gke/${pair[0]}/${pair[1]}/default.tfstate"] }
    })
  }

  assert {
    condition     = output.watched.state_prefixes["acme-tf"] == toset(["gke/dev/", "gke/prd/"])
    error_message = "The prefixes must be shortened until they fit."
  }
}
