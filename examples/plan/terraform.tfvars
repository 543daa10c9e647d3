sites = {
  primary = {
    region = "us-central1"
    pools = [
      { name = "serving", machine = "n2-highmem-8", most = 20 },
    ]
  }
  standby = {
    region = "us-east1"
    pools = [
      { name = "serving", machine = "n2-standard-8", most = 2 },
    ]
  }
}
