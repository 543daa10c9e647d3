# Terraform sees only the secrets' names. Cloud Run reads their values when an instance starts.
locals {
  secret_pattern = "^(?:projects/(?P<project>[^/]+)/secrets/)?(?P<name>[\\w-]{1,255})(?:/versions/(?P<version>[0-9]+|latest))?$"
}

locals {
  credentials = merge(var.backends.secrets, {
    for name, secret in var.notify.secrets : "GKE_PARITY_NOTIFY_${upper(replace(name, "-", "_"))}" => secret
  })
  # The matrix decides this, because the secret's name may be unknown until the apply.
  slack_credentials = local.has_slack ? { SLACK_BOT_TOKEN = coalesce(var.slack_token_secret, "none") } : {}
  secret_parts = {
    for variable, secret in merge(local.credentials, local.slack_credentials) :
    variable => regex(local.secret_pattern, secret)
  }
  secrets = {
    for variable, parts in local.secret_parts : variable => {
      project = coalesce(parts.project, var.project_id)
      name    = parts.name
      version = coalesce(parts.version, "latest")
    }
  }
}

resource "google_secret_manager_secret_iam_member" "runtime_reads_token" {
  count = local.has_slack ? 1 : 0

  project   = local.secrets.SLACK_BOT_TOKEN.project
  secret_id = local.secrets.SLACK_BOT_TOKEN.name
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.runtime.member
}

resource "google_secret_manager_secret_iam_member" "runtime_reads_credentials" {
  for_each = toset(keys(local.credentials))

  project   = local.secrets[each.key].project
  secret_id = local.secrets[each.key].name
  role      = "roles/secretmanager.secretAccessor"
  member    = google_service_account.runtime.member
}

locals {
  # Terraform spells a host's dots as _ in the variable's name, and may spell its hyphens as __.
  hosts_with_token = [
    for variable in keys(var.backends.secrets) : lower(replace(replace(trimprefix(variable, "TF_TOKEN_"), "__", "-"), "_", "."))
  ]
  hosts_without_token = setsubtract(
    flatten([for address in local.states : try(regex("^tfe://([^/:]+)", lower(address)), [])]),
    local.hosts_with_token,
  )
  has_aws_credentials = var.backends.aws.role_arn != null || contains(keys(var.backends.secrets), "AWS_ACCESS_KEY_ID")
}

check "states_have_credentials" {
  assert {
    condition     = length(local.hosts_without_token) == 0
    error_message = "The tfe:// states will be blind spots. Add to backends.secrets: ${join(", ", [for host in local.hosts_without_token : "TF_TOKEN_${replace(replace(host, "-", "__"), ".", "_")}"])}."
  }

  assert {
    condition     = local.has_aws_credentials || !anytrue([for address in local.states : startswith(address, "s3://")])
    error_message = "The s3:// states will be blind spots. Set backends.aws.role_arn, or add AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to backends.secrets."
  }
}
