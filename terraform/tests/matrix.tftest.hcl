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

run "the_example" {
  command = plan

  variables {
    matrix = file("../examples/deploy/parity.yaml")
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["acme-ci", "acme-ci-trusted", "acme-edge-eu", "acme-edge-us"]
    error_message = "The wrong projects are watched."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == ["acme-tf"]
    error_message = "The wrong state buckets are read."
  }
}

run "every_place_that_names_a_project" {
  command = plan

  variables {
    matrix = <<-EOT
      projects: [From-List, "example.com:scoped"]
      terraform:
        states: ["gs://tf-one/a/*.tfstate", "gs://tf-one/b/**", "gs://tf.two/default.tfstate"]
        exclude: ["gs://excluded/**"]
      clusters: { build: FROM-NAME/us-central1/build, again: from-list/us-central1/again }
      groups:
        named: { clusters: [build, from-group/us-central1/a], reference: build }
        globbed: { select: {}, reference: "*-prod/*" }
        selected: { select: { projects: ["not-*", not-this] }, reference: from-reference/us-central1/a }
      retire:
        - { cluster: build, pool: old, by: 2027-01-15 }
        - { cluster: from-retire/us-central1/a, pool: old, by: 2027-01-15 }
      waivers:
        - { cluster: not-waived/us-central1/a, reason: Testing }
      slack: { channel: "#infra" }
    EOT
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["example.com:scoped", "from-group", "from-list", "from-name", "from-reference", "from-retire"]
    error_message = "The wrong projects are watched."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == ["tf-one", "tf.two"]
    error_message = "The wrong state buckets are read."
  }
}

run "json_with_a_bom_and_tabs" {
  command = plan

  variables {
    matrix = "\ufeff{\n\t\"projects\": [\"acme-prod\"],\n\t\"terraform\": {\"states\": \"gs:\\/\\/acme-tf\\/a\"},\n\t\"slack\": \"C01\"\n}"
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["acme-prod"]
    error_message = "The wrong projects are watched."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == ["acme-tf"]
    error_message = "The wrong state buckets are read."
  }
}

run "yaml_with_a_bom_and_crlf" {
  command = plan

  variables {
    matrix = "\ufeffprojects:\r\n  - acme-prod\r\nslack: \"#infra\"\r\n"
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["acme-prod"]
    error_message = "The wrong projects are watched."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == []
    error_message = "The wrong state buckets are read."
  }
}

run "merge_keys" {
  command = plan

  variables {
    matrix = <<-EOT
      groups:
        base: &base { clusters: [from-base/us-central1/a], severity: info }
        loud: &loud { severity: critical }
        single: { <<: *base }
        flow: { <<: [*base, *loud], clusters: [from-flow/us-central1/a] }
        block:
          <<:
            - *base
            - *loud
          clusters: [from-block/us-central1/a]
        late:
          clusters: [from-late/us-central1/a]
          <<: *base
      slack: "#infra"
    EOT
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["from-base", "from-block", "from-flow", "from-late"]
    error_message = "The wrong projects are watched."
  }
}

run "what_a_merge_overrides_is_not_granted" {
  command = plan

  variables {
    matrix = <<-EOT
      x-first: &first { clusters: [from-first/us-central1/a] }
      x-second: &second { clusters: [not-second/us-central1/a], reference: from-second/us-central1/a }
      x-child: &child { <<: *first }
      x-other: &other { reference: from-other/us-central1/a }
      x-unused: &unused { clusters: [not-unused/us-central1/a] }
      groups:
        list: { <<: [*child, *second] }
        repeated: { <<: *other, <<: *second, clusters: [from-repeated/us-central1/a] }
        own: { clusters: [from-own/us-central1/a], <<: [*unused] }
      slack: "#infra"
    EOT
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["from-first", "from-other", "from-own", "from-repeated", "from-second"]
    error_message = "Own keys must win, and then the first merged mapping with all that it merges."
  }
}

run "merge_keys_in_every_section" {
  command = plan

  variables {
    matrix = <<-EOT
      x-top: &top { projects: [from-top], slack: { <<: { channel: "#infra" } } }
      x-states: &states { states: "gs://from-merge/**" }
      x-names: &names { build: from-name/us-central1/a }
      x-groups: &groups { ci: { clusters: [from-group/us-central1/a] } }
      x-old: &old { cluster: from-retire/us-central1/a, pool: old }
      <<: [*top] # <<: [*not, *this]
      terraform: { <<: [*states] }
      clusters: { <<: *names }
      groups: { <<: *groups }
      retire:
        - <<: *old
          reason: "Text with <<: [ in it"
    EOT
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["from-group", "from-name", "from-retire", "from-top"]
    error_message = "The wrong projects are watched."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == ["from-merge"]
    error_message = "The wrong state buckets are read."
  }
}

run "the_longest_chain_of_merges" {
  command = plan

  variables {
    matrix = "{ slack: '#infra', ${join("", [for step in range(10) : "<<: { "])} projects: [acme-prod] ${join("", [for step in range(10) : "}"])} }"
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["acme-prod"]
    error_message = "The wrong projects are watched."
  }
}

run "empty_sections" {
  command = plan

  variables {
    matrix = <<-EOT
      projects: [acme-prod]
      terraform:
      clusters:
      groups:
      retire:
      slack: "#infra"
    EOT
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["acme-prod"]
    error_message = "The wrong projects are watched."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == []
    error_message = "The wrong state buckets are read."
  }
}

run "states_name_the_projects" {
  command = plan

  variables {
    matrix         = "{ terraform: { states: 'gs://acme-tf/**' }, slack: '#infra' }"
    extra_projects = ["Acme-Prod"]
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == ["acme-prod"]
    error_message = "The wrong projects are watched."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == ["acme-tf"]
    error_message = "The wrong state buckets are read."
  }
}

run "states_name_projects_granted_elsewhere" {
  command = plan

  variables {
    matrix = "{ terraform: { states: 'gs://acme-tf/**' }, slack: '#infra' }"
    access = { projects = false }
  }

  assert {
    condition     = keys(google_project_iam_member.runtime_watches) == []
    error_message = "The wrong projects are watched."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == ["acme-tf"]
    error_message = "The wrong state buckets are read."
  }
}

run "an_organisation" {
  command = plan

  variables {
    matrix   = <<-EOT
      discover: { under: [folders/123, organizations/456], exclude: ["*-sandbox"] }
      terraform:
        states: ["gs://acme-tf/**", "tfe://my-tfe.example.com/acme/*", "https://example.com/state", "s3://acme-s3/**"]
      baseline: { expect: { release_channel.channel: REGULAR }, overrides: { env=dev: { severity: info } } }
      checks: { health: warning, headroom: off }
      groups:
        apps: { select: { labels: { app: "*" } }, per: app, reference: env=prod, overrides: { env=staging: { except: [size] } } }
      rollouts:
        - { name: bigger, group: apps, from: { zone_count: 2 }, to: { zone_count: 3 }, order: [env=dev, "*"], by: 2027-01-15 }
      retire:
        - { cluster: "*/us-central1/*", pool: old }
        - { cluster: env=dev, pool: old }
      waivers:
        - { cluster: env=dev, reason: Testing }
      slack: { channel: "#infra", routes: [{ select: { labels: { team: pay } }, channel: "#pay" }] }
    EOT
    backends = { aws = { role_arn = "arn:aws:iam::111122223333:role/parity" }, secrets = { TF_TOKEN_my__tfe_example_com = "tfe" } }
  }

  assert {
    condition     = keys(google_folder_iam_member.runtime_watches) == ["folders/123"] && keys(google_organization_iam_member.runtime_watches) == ["organizations/456"] && keys(google_project_iam_member.runtime_watches) == []
    error_message = "Access must be granted once on each folder and organisation."
  }

  assert {
    condition     = [for role in google_organization_iam_custom_role.watcher : role.org_id] == ["900", "456"]
    error_message = "Each role must be defined on the organisation in which it is granted."
  }

  assert {
    condition     = setsubtract(google_organization_iam_custom_role.watcher["folders/123"].permissions, output.watched.permissions) == toset(["resourcemanager.folders.list", "resourcemanager.projects.list"])
    error_message = "Discovery may add only the listing of folders and projects."
  }

  assert {
    condition     = keys(google_storage_bucket_iam_member.runtime_reads_states) == ["acme-tf"]
    error_message = "Only gs:// states have a bucket to grant on."
  }

  assert {
    condition     = !contains(keys(google_project_service.api), "cloudquotas")
    error_message = "A headroom check that is off needs no quotas."
  }
}

run "the_short_form_of_discover" {
  command = plan

  variables {
    matrix = "{ discover: [Folders/123, organisations/456], slack: '#infra' }"
  }

  assert {
    condition     = output.watched.parents == toset(["folders/123", "organizations/456"])
    error_message = "The wrong folders and organisations are watched."
  }
}
