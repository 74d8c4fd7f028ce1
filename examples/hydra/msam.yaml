# For fairseq-hydra-train: see docs/fairseq.md. Keys are the flags' names, with underscores.
common:
  user_dir: ???
  log_format: simple
  log_interval: 10

task:
  _name: dialkpg
  data: ???

model:
  _name: msam_base

criterion:
  _name: msam

dataset:
  max_tokens: 1400
  num_workers: 0

optimization:
  lr: [1e-4]
  clip_norm: 1.0
  max_update: 30

optimizer:
  _name: adam
  weight_decay: 0.01

lr_scheduler:
  _name: polynomial_decay
  warmup_updates: 3
  total_num_update: ${optimization.max_update}

checkpoint:
  save_dir: ???
  no_epoch_checkpoints: true
  # Several workers need this and the next setting, which are defaults only in fairseq-train.
  load_checkpoint_on_all_dp_ranks: true

distributed_training:
  ddp_backend: legacy_ddp

# Hydra's own files go beside the checkpoints.
hydra:
  run:
    dir: ${checkpoint.save_dir}
