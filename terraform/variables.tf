variable "access" {
  description = "Which read access the module grants. Turn projects (which covers folders and organisations) or state_buckets off to grant it yourself. audit_logs lets alerts say who made a change, and opens the watched projects' other non-private logs too. quotas is on by default when the matrix needs them."
  type = object({
    audit_logs    = optional(bool, false)
    projects      = optional(bool, true)
    quotas        = optional(bool)
    state_buckets = optional(bool, true)
  })
  default  = {}
  nullable = false
}

variable "backends" {
  description = "How the functions sign in to tfe://, https:// and s3:// states. secrets maps one of Terraform's own environment variables to a secret, written as for slack_token_secret. aws.role_arn is a role to assume with the runtime's Google identity, in place of keys. http_address says which host the TF_HTTP_ credentials are for, when https:// states are on several."
  type = object({
    aws = optional(object({
      endpoint = optional(string)
      region   = optional(string)
      role_arn = optional(string)
    }), {})
    http_address = optional(string)
    secrets      = optional(map(string), {})
  })
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for name in keys(var.backends.secrets) : can(regex("^(TF_TOKEN_\\w+|TF_HTTP_USERNAME|TF_HTTP_PASSWORD|AWS_ACCESS_KEY_ID|AWS_SECRET_ACCESS_KEY)$", name))])
    error_message = "The keys of backends.secrets must be TF_TOKEN_host (with _ for a dot and __ for a hyphen), TF_HTTP_USERNAME, TF_HTTP_PASSWORD, AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY."
  }

  validation {
    condition     = alltrue([for secret in values(var.backends.secrets) : can(regex(local.secret_pattern, secret)) && !can(regex("^(glpat-|AKIA[A-Z0-9]{16}$)", secret))])
    error_message = "backends.secrets must hold the names of Secret Manager secrets, and never the credentials: NAME or projects/PROJECT/secrets/NAME, optionally followed by /versions/N."
  }

  validation {
    condition     = contains(keys(var.backends.secrets), "AWS_ACCESS_KEY_ID") == contains(keys(var.backends.secrets), "AWS_SECRET_ACCESS_KEY")
    error_message = "backends.secrets needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither."
  }

  validation {
    condition     = var.backends.aws.role_arn == null || can(regex("^arn:[a-z-]+:iam::[0-9]{12}:role/\\S+$", var.backends.aws.role_arn))
    error_message = "backends.aws.role_arn must be arn:aws:iam::ACCOUNT:role/NAME."
  }

  validation {
    condition     = var.backends.aws.endpoint == null || can(regex("^https://\\S+$", var.backends.aws.endpoint))
    error_message = "backends.aws.endpoint must be an https:// address."
  }

  validation {
    condition     = var.backends.http_address == null || can(regex("^https://[^@\\s]+$", var.backends.http_address))
    error_message = "backends.http_address must be an https:// address, without credentials."
  }
}

variable "build_worker_pool" {
  description = "Private Cloud Build pool that builds the functions: projects/PROJECT/locations/REGION/workerPools/NAME."
  type        = string
  default     = null

  validation {
    condition     = var.build_worker_pool == null || can(regex("^projects/[^/]+/locations/[^/]+/workerPools/[^/]+$", var.build_worker_pool))
    error_message = "build_worker_pool must be projects/PROJECT/locations/REGION/workerPools/NAME."
  }
}

variable "deadline_seconds" {
  description = "Time by which a run ends itself. The function's timeout and the scheduler's deadline follow from it."
  type        = number
  default     = 240
  nullable    = false

  validation {
    condition     = var.deadline_seconds >= 60 && var.deadline_seconds <= 1680 && var.deadline_seconds % 1 == 0
    error_message = "deadline_seconds must be a whole number from 60 to 1680, because Cloud Scheduler waits 30 minutes at most."
  }

  validation {
    condition     = var.deadline_seconds + 60 <= var.interval_minutes * 60
    error_message = "deadline_seconds must end a run at least 60 seconds before the next one. Lower it or raise interval_minutes."
  }
}

variable "extra_projects" {
  description = "Projects to grant read access on, besides those in the matrix. Required when the matrix leaves it to the states to name the projects."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for id in var.extra_projects : can(regex(local.project_id_pattern, lower(id)))])
    error_message = "extra_projects must hold project ids, such as acme-prod, and no globs or numbers."
  }
}

variable "grant_wait_seconds" {
  description = "How long an apply waits for new grants to work, before it builds the functions and before it schedules them. Google usually needs two minutes, and sometimes seven."
  type        = number
  default     = 120
  nullable    = false

  validation {
    condition     = var.grant_wait_seconds >= 0 && var.grant_wait_seconds <= 900 && var.grant_wait_seconds % 1 == 0
    error_message = "grant_wait_seconds must be a whole number from 0 to 900."
  }
}

variable "ingress" {
  description = "Networks that can reach the on-demand function. Callers need an identity token whichever is chosen."
  type        = string
  default     = "ALLOW_ALL"
  nullable    = false

  validation {
    condition     = contains(["ALLOW_ALL", "ALLOW_INTERNAL_AND_GCLB", "ALLOW_INTERNAL_ONLY"], var.ingress)
    error_message = "ingress must be ALLOW_ALL, ALLOW_INTERNAL_AND_GCLB or ALLOW_INTERNAL_ONLY."
  }
}

variable "interval_minutes" {
  description = "Minutes between scheduled audits. The schedule and the heartbeat alert both follow from it."
  type        = number
  default     = 15
  nullable    = false

  validation {
    condition     = contains([5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720], var.interval_minutes)
    error_message = "interval_minutes must be 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480 or 720."
  }
}

variable "invokers" {
  description = "IAM members who may call the on-demand function and open stored reports, such as group:platform@example.com."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for member in var.invokers : can(regex("^(domain|group|principal|principalSet|serviceAccount|user):\\S+$", member))])
    error_message = "Each invoker must start with user:, group:, serviceAccount:, domain:, principal: or principalSet:. Reports describe your fleet, so allUsers and allAuthenticatedUsers are refused."
  }
}

variable "kms_key" {
  description = "Customer-managed key for the bucket, the image repository and the functions. Google's service agents must already be allowed to use it."
  type        = string
  default     = null

  validation {
    condition     = var.kms_key == null || can(regex("^projects/[^/]+/locations/${var.region}/keyRings/[^/]+/cryptoKeys/[^/]+$", var.kms_key))
    error_message = "kms_key must be projects/PROJECT/locations/${var.region}/keyRings/RING/cryptoKeys/NAME: a key in the module's region, without a version."
  }
}

variable "labels" {
  description = "Labels for the functions, the bucket, the image repository and the alerts."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "matrix" {
  description = "Text of the parity matrix, in YAML or JSON: file(\"parity.yaml\"). It must be known at plan time."
  type        = string
  nullable    = false
}

variable "memory" {
  description = "Memory of each function instance."
  type        = string
  default     = "1Gi"
  nullable    = false

  validation {
    condition     = contains(["1Gi", "2Gi", "4Gi"], var.memory)
    error_message = "memory must be 1Gi, 2Gi or 4Gi."
  }
}

variable "monitoring" {
  description = "Who hears that the auditor itself is failing or silent: email addresses, and existing Cloud Monitoring notification channels."
  type = object({
    channels = optional(list(string), [])
    emails   = optional(set(string), [])
  })
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for id in var.monitoring.channels : can(regex("^projects/[^/]+/notificationChannels/[^/]+$", id))])
    error_message = "monitoring.channels must hold ids of the form projects/PROJECT/notificationChannels/ID."
  }

  validation {
    condition     = alltrue([for email in var.monitoring.emails : can(regex("^[^@:\\s]+@[^@\\s]+$", email))])
    error_message = "monitoring.emails must hold plain email addresses, without user: or group:."
  }
}

variable "name" {
  description = "Prefix of every resource name. Give each instance in a project its own."
  type        = string
  default     = "gke-parity"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,18}[a-z0-9]$", var.name))
    error_message = "name must be 2 to 20 lowercase letters, digits or dashes, start with a letter and not end with a dash."
  }
}

variable "notify" {
  description = "For the matrix's notify: secrets maps each entry's name to the secret that holds its routing key or address, written as for slack_token_secret. pagerduty_endpoint is for an account outside PagerDuty's US region."
  type = object({
    pagerduty_endpoint = optional(string)
    secrets            = optional(map(string), {})
  })
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for secret in values(var.notify.secrets) : can(regex(local.secret_pattern, secret)) && !can(regex("^(?:[0-9a-f]{32}|R[0-9A-Z]{31})$", secret))])
    error_message = "notify.secrets must hold the names of Secret Manager secrets, and never the key or the address: NAME or projects/PROJECT/secrets/NAME, optionally followed by /versions/N."
  }

  validation {
    condition     = var.notify.pagerduty_endpoint == null || can(regex("^https://[^/\\s]+/?$", var.notify.pagerduty_endpoint))
    error_message = "notify.pagerduty_endpoint must be an https:// address without a path, such as https://events.eu.pagerduty.com."
  }
}

variable "paging" {
  description = "Existing Cloud Monitoring notification channels (PagerDuty, email, webhooks) that hear of each incident with a new finding at or above min_severity. Google sends at most 20 of these a day; the matrix's notify has no such limit."
  type = object({
    channels     = optional(list(string), [])
    min_severity = optional(string, "critical")
  })
  default  = {}
  nullable = false

  validation {
    condition     = alltrue([for id in var.paging.channels : can(regex("^projects/[^/]+/notificationChannels/[^/]+$", id))])
    error_message = "paging.channels must hold ids of the form projects/PROJECT/notificationChannels/ID."
  }

  validation {
    condition     = contains(["warning", "critical"], var.paging.min_severity)
    error_message = "paging.min_severity must be warning or critical. Notes are never announced."
  }
}

variable "project_id" {
  description = "Project that runs the auditor. It is audited only if the matrix names it."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex(local.project_id_pattern, var.project_id))
    error_message = "project_id must be a project id, such as acme-ops, and not its number or display name."
  }
}

variable "region" {
  description = "Region of the functions, the bucket, the image repository and the scheduler job. It must offer Cloud Scheduler."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z]+-[a-z]+[0-9]+$", var.region))
    error_message = "region must be a region, such as us-central1, and not a zone or multi-region."
  }
}

variable "slack_token_secret" {
  description = "Existing Secret Manager secret that holds the Slack bot token: NAME in this project, or projects/PROJECT/secrets/NAME. Append /versions/N to pin a version. Needed if the matrix names a channel."
  type        = string
  default     = null

  validation {
    condition     = var.slack_token_secret == null || can(regex(local.secret_pattern, var.slack_token_secret))
    error_message = "slack_token_secret must be NAME or projects/PROJECT/secrets/NAME, optionally followed by /versions/N."
  }

  validation {
    condition     = !can(regex("^xox[a-z]-[0-9]", var.slack_token_secret))
    error_message = "slack_token_secret looks like the token itself. Store the token in Secret Manager and pass the secret's name."
  }
}

variable "store" {
  description = "The bucket: its name (PROJECT_ID-NAME by default), how long snapshots and reports are kept, how long deleted objects can be restored, and whether destroying the module deletes the bucket or leaves it."
  type = object({
    bucket_name      = optional(string)
    force_destroy    = optional(bool, false)
    retention_days   = optional(number, 30)
    soft_delete_days = optional(number, 0)
  })
  default  = {}
  nullable = false

  validation {
    condition     = var.store.bucket_name == null || can(regex("^[a-z0-9][a-z0-9_-]{1,61}[a-z0-9]$", var.store.bucket_name))
    error_message = "store.bucket_name must be 3 to 63 lowercase letters, digits, dashes or underscores, without gs://."
  }

  validation {
    condition     = var.store.retention_days >= 1 && var.store.retention_days % 1 == 0
    error_message = "store.retention_days must be a whole number, 1 or more."
  }

  validation {
    condition     = contains(concat([0], range(7, 91)), var.store.soft_delete_days)
    error_message = "store.soft_delete_days must be 0, for off, or a whole number from 7 to 90."
  }
}

variable "vpc" {
  description = "Existing Serverless VPC Access connector, and which of the functions' traffic goes through it. With ALL_TRAFFIC the network needs a way out to Slack and the other destinations, such as Cloud NAT."
  type = object({
    connector = string
    egress    = optional(string, "PRIVATE_RANGES_ONLY")
  })
  default = null

  validation {
    condition     = var.vpc == null || can(regex("^projects/[^/]+/locations/${var.region}/connectors/[^/]+$", var.vpc.connector))
    error_message = "vpc.connector must be projects/PROJECT/locations/${var.region}/connectors/NAME, in the module's region."
  }

  validation {
    condition     = contains(["ALL_TRAFFIC", "PRIVATE_RANGES_ONLY"], try(var.vpc.egress, "ALL_TRAFFIC"))
    error_message = "vpc.egress must be PRIVATE_RANGES_ONLY or ALL_TRAFFIC."
  }
}
