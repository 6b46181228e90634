# Deploys the export flow to a work pool: set the pool and working_dir, then run `prefect deploy --all`.
# Workers need tasklake installed, and Google credentials in their environment. No secret belongs in this file.
# Each run takes its sources, its lake and its alerts from a tasklake.toml on the worker's machine, and fails without
# one. A worker runs the flow in a temporary folder, so it does not find one beside this file.
name: tasklake

deployments:
  - name: hourly
    entrypoint: tasklake_flows.export.export_flow
    pull: []
    work_pool:
      name: tasklake
      # job_variables:
      #   working_dir: /srv/tasklake  # the folder of tasklake.toml
    schedules:
      - cron: "0 * * * *"
        timezone: UTC
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
