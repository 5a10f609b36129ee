"""Below everything else: plumbing, row files, the encoder, the local engine and providers."""
