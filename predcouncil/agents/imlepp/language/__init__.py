"""IM-LEPP's language: a character or phoneme pipeline under a word pipeline.

sentences = [CHARACTERS.spell(line) for line in lines]
model = Language.from_arrays(train(SymbolStream.of(sentences), LanguageConfig(), seed=0))
reading = read(model, sentences)    # surprisal, settling time and mismatch; the state that a hub receives
write(model, reading.state, words=5, generator=generator)
"""
