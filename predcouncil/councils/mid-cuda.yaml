# Three makers' models for a GPU with 16 to 32 GB, in the publishers' own weights. On 16 GB they take turns.
# Each memory_gb is an estimate for weights and a full context.
name: mid-cuda

members:
  - name: qwen3.5-4b
    <<: &shared
      engine: vllm
      protocol: rate
      context: 24576
    model: Qwen/Qwen3.5-4B
    memory_gb: 13
    note: "Not in the paper's council, and no stand-in for a member of it. Never run by this project."
  - name: gemma-4-e2b-it
    <<: *shared
    model: google/gemma-4-E2B-it
    memory_gb: 14
    note: "Not in the paper's council, and no stand-in for a member of it. Never run by this project."
  - name: phi-4-mini
    <<: *shared
    model: microsoft/Phi-4-mini-instruct
    memory_gb: 13
    note: "Not in the paper's council, and no stand-in for a member of it. Never run by this project."

vision:
  engine: vllm
  model: Qwen/Qwen3-VL-4B-Instruct
  context: 8192
  memory_gb: 14
  note: "Not in the paper's council, and no stand-in for a member of it. Never run by this project."
