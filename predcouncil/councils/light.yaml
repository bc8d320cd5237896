# A first-pass council for a plain CPU. The corrections were fitted on half of HealthVer's claims.
first_pass: true
members:
  - name: deberta
    model: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
    correction: {bias: 4, temperature: 2}
    memory_gb: 2.6
  - name: flan
    model: google/flan-t5-large
    correction: {bias: 0.5}
    memory_gb: 3.8
vision: {model: HuggingFaceTB/SmolVLM-256M-Instruct, memory_gb: 2}
