# Run simulate.py first: it writes this file beside the scans that it names.
recordings: recordings.tsv
models: [{name: openai-community/gpt2, layers: [0, 4, 8, 12]}]
forecast: {distances: [0, 4, 8, 12, 16], grid: false}
atlas: {maps: atlas.nii.gz, labels: atlas.tsv}
mask: mask.nii.gz
