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

run "a_path_instead_of_text" {
  command = plan

  variables {
    matrix = "parity.yaml"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "not a YAML or JSON mapping")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "an_empty_matrix" {
  command = plan

  variables {
    matrix = ""
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "not a YAML or JSON mapping")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "broken_yaml" {
  command = plan

  variables {
    matrix = "projects: [acme-prod"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "not a YAML or JSON mapping")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "too_long_a_chain_of_merges" {
  command = plan

  variables {
    matrix = "{ slack: '#infra', projects: [acme-prod], ${join("", [for step in range(11) : "<<: { "])} name: acme ${join("", [for step in range(11) : "}"])} }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "more than 10 merge keys")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_later_version" {
  command = plan

  variables {
    matrix = "{ version: 2, projects: [acme-prod], slack: '#infra' }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "version is not 1")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_channel_only_on_a_group" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], groups: { ci: { slack: '#ci' } } }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "no top-level Slack channel")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_channel_read_as_a_comment" {
  command = plan

  variables {
    matrix = "projects: [acme-prod]\nslack: #infra\n"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "no top-level Slack channel")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "slack_settings_without_a_channel" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], slack: { remind: 24h } }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "no top-level Slack channel")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_local_state" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], slack: '#infra', terraform: { states: ['gs://acme-tf/a', 'states/*.tfstate'] } }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "states/*.tfstate is a local path")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_glob_in_a_bucket_name" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], slack: '#infra', terraform: { states: 'gs://acme-*/a' } }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "gs://acme-*/a must be gs://BUCKET/PATH")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_bucket_without_a_path" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], slack: '#infra', terraform: { states: 'gs://acme-tf' } }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "gs://acme-tf must be gs://BUCKET/PATH")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_partial_cluster_id" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], slack: '#infra', clusters: { build: acme-ci/build } }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "acme-ci/build is not of the form")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_glob_in_projects" {
  command = plan

  variables {
    matrix = "{ projects: ['acme-*'], slack: '#infra' }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "acme-* is not a project id")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "nothing_to_audit" {
  command = plan

  variables {
    matrix = "{ slack: '#infra' }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "nothing to audit")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "projects_known_only_to_states" {
  command = plan

  variables {
    matrix = "{ terraform: { states: 'gs://acme-tf/**' }, slack: '#infra' }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "extra_projects")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_deadline_too_short" {
  command = plan

  variables {
    deadline_seconds = 59
  }

  expect_failures = [var.deadline_seconds]
}

run "a_deadline_past_the_schedulers" {
  command = plan

  variables {
    deadline_seconds = 1681
    interval_minutes = 60
  }

  expect_failures = [var.deadline_seconds]
}

run "a_deadline_into_the_next_run" {
  command = plan

  variables {
    deadline_seconds = 241
    interval_minutes = 5
  }

  expect_failures = [var.deadline_seconds]
}

run "a_glob_in_extra_projects" {
  command = plan

  variables {
    extra_projects = ["acme-*"]
  }

  expect_failures = [var.extra_projects]
}

run "an_unknown_ingress" {
  command = plan

  variables {
    ingress = "PUBLIC"
  }

  expect_failures = [var.ingress]
}

run "an_uneven_interval" {
  command = plan

  variables {
    interval_minutes = 45
  }

  expect_failures = [var.interval_minutes]
}

run "all_users" {
  command = plan

  variables {
    invokers = ["allUsers"]
  }

  expect_failures = [var.invokers]
}

run "all_authenticated_users" {
  command = plan

  variables {
    invokers = ["allAuthenticatedUsers"]
  }

  expect_failures = [var.invokers]
}

run "an_invoker_without_a_type" {
  command = plan

  variables {
    invokers = ["ana@example.com"]
  }

  expect_failures = [var.invokers]
}

run "too_little_memory" {
  command = plan

  variables {
    memory = "256Mi"
  }

  expect_failures = [var.memory]
}

run "a_slack_channel_for_monitoring" {
  command = plan

  variables {
    monitoring = { channels = ["#infra"] }
  }

  expect_failures = [var.monitoring]
}

run "a_member_for_an_email" {
  command = plan

  variables {
    monitoring = { emails = ["user:ana@example.com"] }
  }

  expect_failures = [var.monitoring]
}

run "a_name_too_long" {
  command = plan

  variables {
    name = "edge-fleet-of-america"
  }

  expect_failures = [var.name]
}

run "a_project_number" {
  command = plan

  variables {
    project_id = "123456789012"
  }

  expect_failures = [var.project_id]
}

run "a_zone" {
  command = plan

  variables {
    region = "us-central1-a"
  }

  expect_failures = [var.region]
}

run "a_malformed_secret" {
  command = plan

  variables {
    slack_token_secret = "secrets/slack"
  }

  expect_failures = [var.slack_token_secret]
}

run "the_token_itself" {
  command = plan

  variables {
    slack_token_secret = "xoxb-0-example"
  }

  expect_failures = [var.slack_token_secret]
}

run "a_bucket_url" {
  command = plan

  variables {
    store = { bucket_name = "gs://acme" }
  }

  expect_failures = [var.store]
}

run "no_retention" {
  command = plan

  variables {
    store = { retention_days = 0 }
  }

  expect_failures = [var.store]
}

run "nobody_to_notify_is_a_warning" {
  command = plan

  variables {
    monitoring = {}
  }

  expect_failures = [check.someone_is_notified]
}

run "a_state_over_plain_http" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], slack: '#infra', terraform: { states: 'http://example.com/state' } }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "not an address that a function can read")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_folder_by_name" {
  command = plan

  variables {
    matrix = "{ discover: { under: folders/prod }, slack: '#infra' }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = strcontains(one(local.matrix_problems), "folders/prod, which is not folders/NUMBER")
    error_message = "The matrix must be refused for this reason alone."
  }
}

run "a_token_for_another_host_is_a_warning" {
  command = plan

  variables {
    matrix   = "{ projects: [acme-prod], slack: '#infra', terraform: { states: 'tfe://tfe.example.com/acme/*' } }"
    backends = { secrets = { TF_TOKEN_app_terraform_io = "hcp" } }
  }

  expect_failures = [check.states_have_credentials]
}

run "s3_without_credentials_is_a_warning" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], slack: '#infra', terraform: { states: 's3://acme-tf/**' } }"
  }

  expect_failures = [check.states_have_credentials]
}

run "a_variable_that_is_no_credential" {
  command = plan

  variables {
    backends = { secrets = { NODE_OPTIONS = "options" } }
  }

  expect_failures = [var.backends]
}

run "a_credential_itself" {
  command = plan

  variables {
    backends = { secrets = { TF_HTTP_PASSWORD = "glpat-example" } }
  }

  expect_failures = [var.backends]
}

run "half_an_aws_key" {
  command = plan

  variables {
    backends = { secrets = { AWS_ACCESS_KEY_ID = "aws-id" } }
  }

  expect_failures = [var.backends]
}

run "an_aws_role_by_name" {
  command = plan

  variables {
    backends = { aws = { role_arn = "gke-parity" } }
  }

  expect_failures = [var.backends]
}

run "an_s3_endpoint_without_tls" {
  command = plan

  variables {
    backends = { aws = { endpoint = "http://minio.example.com" } }
  }

  expect_failures = [var.backends]
}

run "a_worker_pool_by_name" {
  command = plan

  variables {
    build_worker_pool = "private"
  }

  expect_failures = [var.build_worker_pool]
}

run "a_negative_wait" {
  command = plan

  variables {
    grant_wait_seconds = -1
  }

  expect_failures = [var.grant_wait_seconds]
}

run "a_key_in_another_region" {
  command = plan

  variables {
    kms_key = "projects/acme-base/locations/us/keyRings/ops/cryptoKeys/parity"
  }

  expect_failures = [var.kms_key]
}

run "paging_a_slack_channel" {
  command = plan

  variables {
    paging = { channels = ["#infra"] }
  }

  expect_failures = [var.paging]
}

run "paging_on_notes" {
  command = plan

  variables {
    paging = { min_severity = "info" }
  }

  expect_failures = [var.paging]
}

run "too_short_a_soft_delete" {
  command = plan

  variables {
    store = { soft_delete_days = 3 }
  }

  expect_failures = [var.store]
}

run "a_connector_by_name" {
  command = plan

  variables {
    vpc = { connector = "serverless" }
  }

  expect_failures = [var.vpc]
}

run "an_unknown_egress" {
  command = plan

  variables {
    vpc = { connector = "projects/acme-base/locations/us-central1/connectors/serverless", egress = "ALL" }
  }

  expect_failures = [var.vpc]
}

run "a_password_in_the_http_address" {
  command = plan

  variables {
    backends = { http_address = "https://user:password@gitlab.example.com" }
  }

  expect_failures = [var.backends]
}

run "destinations_without_their_secrets" {
  command = plan

  variables {
    matrix             = "{ projects: [acme-prod], slack: '#infra', notify: { oncall: { type: pagerduty } } }"
    slack_token_secret = null
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = length(local.matrix_problems) == 2 && strcontains(local.matrix_problems[0], "slack_token_secret") && strcontains(local.matrix_problems[1], "notify.oncall")
    error_message = "Each missing secret is named."
  }
}

run "an_address_in_place_of_its_secret" {
  command = plan

  variables {
    notify = { secrets = { tickets = "https://example.com/hook" } }
  }

  expect_failures = [var.notify]
}

run "secrets_in_addresses" {
  command = plan

  variables {
    matrix = "{ projects: [acme-prod], slack: '#infra', terraform: { states: ['postgres://host/db?password=hunter2', 'https://me:hunter2@host/a', 'https://me:hunter2/x@host/a'] } }"
  }

  expect_failures = [google_storage_bucket_object.matrix]

  assert {
    condition     = length(local.matrix_problems) == 3 && !strcontains(join(" ", local.matrix_problems), "hunter2")
    error_message = "Each must be refused, and its secret not shown."
  }
}
