"""The plain way, with transformers and SciPy, that speech features are checked and timed against."""

import numpy as np
import torch
from scipy.signal import fftconvolve
from transformers import AutoConfig, AutoModel, AutoModelForPreTraining

from predcouncil.agents.speech.framing import Excerpt, framing_of, statistics_of
from predcouncil.agents.speech.network import SpeechModel
from predcouncil.files.audio import audio_blocks, audio_files
from predcouncil.schemas.sweep import Architecture, SweepModel

WAV2VEC2, RATE = "facebook/wav2vec2-base-960h", 16_000


def tiny_speech_model(folder, kind="wav2vec2", seed=0, **settings):
    sizes = {"hidden_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    convolutions = {"conv_dim": [16] * 3, "conv_kernel": [30, 7, 5], "conv_stride": [20, 4, 4]}
    positions = {"num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2, "initializer_range": 0.3}
    config = AutoConfig.for_model(kind, **sizes, **convolutions, **positions, **settings)
    torch.manual_seed(seed)
    (AutoModelForPreTraining if kind == "wav2vec2" else AutoModel).from_config(config).save_pretrained(folder)
    return folder


def read_audio(path, rate):
    return np.concatenate(list(audio_blocks(path, rate)))


def real_speech(data):
    """The read sentences and the spoken digits, at one loudness and in a mixed order."""
    files = [*audio_files(data / "librispeech-sample"), *audio_files(data / "spoken-digits")]
    clips = [0.03 * standardised(read_audio(file, RATE)) for file in files]
    return np.concatenate([clips[each] for each in np.random.default_rng(0).permutation(len(clips))])


def babble(seconds, seed=0, rate=RATE):
    """Tones whose loudness wanders, each in its own way."""
    rng, time = np.random.default_rng(seed), np.arange(int(seconds * rate)) / rate
    knots = np.arange(0, seconds + 1, 0.7)
    levels = rng.uniform(size=(5, len(knots))) ** 3
    tones = zip(levels, [170, 430, 900, 1900, 3100], strict=True)
    return sum(
        0.15 * np.interp(time, knots, level) * np.sin(2 * np.pi * hertz * time) for level, hertz in tones
    ).astype(np.float32)


@torch.inference_mode()
def single_pass(network, wave):
    """Each layer's (frame, feature), with the convolutions averaged within frames."""
    layers, outputs = network.feature_extractor.conv_layers, []
    hooks = [each.register_forward_hook(lambda _, __, output: outputs.append(output[0])) for each in layers]
    hidden = network(torch.tensor(wave)[None], output_hidden_states=True).hidden_states
    for hook in hooks:
        hook.remove()
    found, frames = {layer: states[0].numpy() for layer, states in enumerate(hidden)}, hidden[0].shape[1]
    for index, output in enumerate(outputs):
        steps = int(np.prod(network.config.conv_stride[index + 1 :]))
        found[index - len(layers)] = (
            output[:, : frames * steps].unflatten(1, (frames, steps)).mean(2).T.numpy()
        )
    return found


def standardised(wave):
    return (wave - wave.mean()) / np.sqrt(wave.var() + 1e-7)


def at_times(frames, times, first=0.0125):
    """Scaled to [0, 1], convolved with the Glover response and sampled, for frames that start at `first`."""
    from nilearn.glm.first_level import glover_hrf

    scaled = (frames - frames.min(0)) / np.ptp(frames, axis=0).clip(min=1e-30)
    convolved = fftconvolve(scaled, glover_hrf(0.02, oversampling=1).astype(np.float32)[:, None], axes=0)
    place = ((times - first) / 0.02).clip(0, len(convolved) - 2)
    before, share = place.astype(int), (place % 1)[:, None]
    return ((1 - share) * convolved[before] + share * convolved[before + 1]).astype(np.float32)


def windowed(name, wave, **settings):
    """The same as `single_pass`, from the product."""
    config = AutoConfig.from_pretrained(name)
    convolutions = tuple(zip(config.conv_kernel, config.conv_stride, strict=True))
    architecture = Architecture(layers=config.num_hidden_layers, convolutions=convolutions)
    model = SweepModel(name=str(name), architecture=architecture, **settings)
    framing, found = framing_of(model), {}
    excerpt = Excerpt(
        wave, tuple(framing.windows(len(wave))), statistics_of(np.array_split(wave, 7), framing)
    )
    layers = range(-len(convolutions), architecture.layers + 1)
    for heard in SpeechModel(model.weights, framing).activations([excerpt], layers):
        whole = found.setdefault(heard.layer, np.full((len(excerpt.kept), heard.values.shape[1]), np.nan))
        whole[heard.frames.start : heard.frames.stop] = heard.values
    return found


def disagreement(found, expected):
    """The root mean square of the difference, over that of the activations about their means."""
    return np.linalg.norm(found - expected) / np.linalg.norm(expected - expected.mean(0))
