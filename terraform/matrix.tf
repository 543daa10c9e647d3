# yamldecode refuses `<<: [*a, *b]`, and lets a merge override the keys above it. So each `<<` gets a number,
# which makes it an ordinary key, and ./merge-keys applies the merges in the parts that the module reads.
locals {
  matrix_text = trimprefix(var.matrix, "\ufeff")
  matrix_yaml = join("", [
    for index, part in split("<<:", local.matrix_text) : index == 0 ? part : format("<<%06d:%s", index, part)
  ])
  document = try(jsondecode(local.matrix_text), yamldecode(local.matrix_yaml), null)
}

module "top" {
  source   = "./merge-keys"
  mappings = [local.document]
}

module "sections" {
  source   = "./merge-keys"
  mappings = [for name in local.section_names : try(local.matrix[name], {})]
}

module "entries" {
  source   = "./merge-keys"
  mappings = flatten([values(local.sections.groups), try(local.matrix.retire, [])])
}

locals {
  matrix        = module.top.merged[0]
  section_names = ["clusters", "discover", "groups", "notify", "slack", "terraform"]
  sections      = zipmap(local.section_names, module.sections.merged)
}

locals {
  project_id_pattern = "^(?:[a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$"
  cluster_id_pattern = "^([^/]+)/[^/]+/[^/]+$"
  parent_pattern     = "^(?:folders|organizations)/[0-9]+$"
  gcs_state_pattern  = "^gs://([a-z0-9][a-z0-9._-]+[a-z0-9])/."
  # These backends need credentials instead of a grant.
  other_state_pattern = "^(?:https|s3|tfe)://."

  # Groups have `clusters` and `reference`. An entry of `retire` has `cluster`.
  cluster_references = flatten([
    for entry in module.entries.merged : [
      try(entry.clusters, []),
      can(regex("[*?{]", entry.reference)) ? [] : try([entry.reference], []),
      can(regex("^[^/]*\\*", entry.cluster)) ? [] : try([entry.cluster], []),
    ]
  ])
  # A reference without a slash is a label, KEY=VALUE, or a short name whose id is under `clusters`.
  cluster_ids = [
    for id in concat(
      values(local.sections.clusters),
      [for reference in local.cluster_references : reference if can(regex("/", reference))],
    ) : try(lower(id), jsonencode(id))
  ]
  named_projects = distinct(concat(
    [for id in flatten([try(local.matrix.projects, [])]) : try(lower(id), jsonencode(id)) if id != null],
    flatten([for id in local.cluster_ids : try(regex(local.cluster_id_pattern, id), [])]),
  ))
  states = [
    for glob in flatten([try(local.sections.terraform.states, [])]) : try(tostring(glob), jsonencode(glob)) if glob != null
  ]
  # For messages, which end up in a pipeline's log. A user part or a parameter may be a secret.
  shown_states = [
    for glob in local.states :
    strcontains(glob, "@") ? "${try(regex("^[\\w+.:-]+://", glob), "")}…" : replace(glob, "/(?s)([?#;\\s]).*/", "$${1}…")
  ]
  # `discover: folders/1` is short for `discover: { under: folders/1 }`.
  parents = [
    for parent in flatten([try(local.sections.discover.under, local.matrix.discover, [])]) :
    try(replace(lower(parent), "organisations/", "organizations/"), jsonencode(parent)) if parent != null
  ]

  watched_projects = toset([
    for id in setunion(local.named_projects, var.extra_projects) : lower(id) if can(regex(local.project_id_pattern, lower(id)))
  ])
  state_buckets   = toset(flatten([for glob in local.states : try(regex(local.gcs_state_pattern, glob), [])]))
  watched_parents = toset([for parent in local.parents : parent if can(regex(local.parent_pattern, parent))])

  destinations      = keys(local.sections.notify)
  has_slack_channel = can(regex("\\S", try(local.sections.slack.channel, local.matrix.slack)))
  has_slack = local.has_slack_channel || anytrue(concat(
    [for entry in module.entries.merged : can(regex("\\S", try(entry.slack.channel, entry.slack)))],
    try([for route in local.sections.slack.routes : can(route.channel)], []),
  ))

  # The headroom check and rules on reachable_nodes read quotas. Either can be written at many depths.
  matrix_needs_quotas = can(regex("\"headroom\":\"(?:info|warning|critical)\"|reachable_nodes", jsonencode(local.document)))
}

# Only what deployment adds is checked here. `gke-parity validate` checks the rest.
locals {
  matrix_problems = !can(keys(local.document)) ? [
    "It is not a YAML or JSON mapping. Pass its text, file(\"parity.yaml\"), and run `gke-parity validate` to find a syntax error."
    ] : compact(flatten([
      try(local.matrix.version, 1) == 1 ? "" : "Its version is not 1, the only one this release reads.",
      module.top.too_deep || module.sections.too_deep || module.entries.too_deep ?
      "It chains more than 10 merge keys (<<), each in the mapping that the last one merges. List them in one merge instead." : "",
      local.has_slack_channel || (length(local.destinations) > 0 && !local.has_slack) ? "" :
      "It has no top-level Slack channel. Add slack: \"#channel\", with the quotes, or use only notify.",
      !local.has_slack || var.slack_token_secret != null ? "" : "It names a Slack channel, so slack_token_secret must be set.",
      [
        for name in setsubtract(local.destinations, keys(var.notify.secrets)) :
        "notify.${name} has no secret. Name one in the module's notify.secrets."
      ],
      [
        for at, glob in local.states : (
          startswith(glob, "gs://")
          ? "The state ${local.shown_states[at]} must be gs://BUCKET/PATH with the bucket's name written out, so that access can be granted on it."
          : strcontains(glob, "://")
          ? "The state ${local.shown_states[at]} is not an address that a function can read. Use gs://, https://, s3:// or tfe://."
          : "The state ${local.shown_states[at]} is a local path, which a function cannot read. Use gs://, https://, s3:// or tfe://."
        ) if !can(regex(local.gcs_state_pattern, glob)) && !can(regex(local.other_state_pattern, glob))
      ],
      [
        for at, glob in local.states :
        "The state ${local.shown_states[at]} holds credentials, which would be stored with the matrix. Name their secrets in the module's backends.secrets."
        if can(regex(local.other_state_pattern, glob)) && can(regex("^\\w+://(?:[^/?#]*@|[^/?#]*:.*@)", glob))
      ],
      [
        for parent in local.parents : "discover.under has ${parent}, which is not folders/NUMBER or organizations/NUMBER."
        if !can(regex(local.parent_pattern, parent))
      ],
      [
        for id in distinct(local.cluster_ids) : "The cluster ${id} is not of the form project/location/name."
        if !can(regex(local.cluster_id_pattern, id))
      ],
      [
        for id in local.named_projects : "The project ${id} is not a project id. Globs belong in a group's select.projects."
        if !can(regex(local.project_id_pattern, id))
      ],
      length(local.named_projects) + length(local.parents) + length(local.states) > 0 ? "" :
      "It names no project, folder, cluster or state, so there is nothing to audit.",
      length(local.states) == 0 || length(local.named_projects) + length(local.parents) + length(var.extra_projects) > 0 || !var.access.projects ? "" :
      "It leaves the states to name the projects, which a plan cannot see. List them under projects or discover in the matrix, or in the extra_projects input.",
  ]))
}

resource "google_storage_bucket_object" "matrix" {
  bucket       = google_storage_bucket.store.name
  name         = "${local.deploy_prefix}parity.yaml"
  content      = var.matrix
  content_type = "application/yaml"

  # Access comes first, so that a newly named project or bucket is not a blind spot.
  depends_on = [
    google_folder_iam_member.runtime_watches,
    google_organization_iam_member.runtime_watches,
    google_project_iam_member.runtime_watches,
    google_storage_bucket_iam_member.runtime_reads_states,
  ]

  lifecycle {
    precondition {
      condition     = length(local.matrix_problems) == 0
      error_message = "The matrix cannot be deployed:\n${join("\n", formatlist("- %s", local.matrix_problems))}"
    }
  }
}
