# Your own machines as a Ray cluster: a head that keeps the maps, and CUDA workers that run the models.
# Put in your addresses and user name, then follow docs/cluster.md.
cluster_name: predcouncil

provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_1_ADDRESS, WORKER_2_ADDRESS]

auth:
  ssh_user: USER_NAME
auth_mode: token

# Every worker stays up: a member that fits no live node is an error, and never waits for one.
min_workers: 2
max_workers: 2

# Run `ray up` from the project's folder.
file_mounts:
  ~/predcouncil/source: .
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

setup_commands:
  - test -d ~/predcouncil/venv || python3 -m venv ~/predcouncil/venv
head_setup_commands:
  - ~/predcouncil/venv/bin/pip install ~/predcouncil/source ray==2.61.0
worker_setup_commands:
  - ~/predcouncil/venv/bin/pip install "$HOME/predcouncil/source[cuda]" ray==2.61.0

# The launcher puts ray_bootstrap_config.yaml in the head's HOME, so Ray probes no metadata address.
# `cuda_environment` hides a card that is much smaller than the others, such as one for the display.
head_start_ray_commands:
  - ~/predcouncil/venv/bin/ray stop
  - >-
    source ~/predcouncil/venv/bin/activate &&
    env $(python -c "from predcouncil.actors.hardware import cuda_environment as e; print(*map('='.join, e().items()))")
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
    --dashboard-agent-listen-port=0
worker_start_ray_commands:
  - ~/predcouncil/venv/bin/ray stop
  - >-
    source ~/predcouncil/venv/bin/activate &&
    env $(python -c "from predcouncil.actors.hardware import cuda_environment as e; print(*map('='.join, e().items()))")
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
    ray start --address=$RAY_HEAD_IP:6379 --dashboard-agent-listen-port=0
