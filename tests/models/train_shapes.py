"""Trains the test model: Wan's architecture, very small, on moving shapes.

python tests/models/train_shapes.py vae           about 15 minutes on one core
python tests/models/train_shapes.py transformer   about 20 more, after the VAE
"""

import io
import math
import random
import sys
from functools import partial
from pathlib import Path

import sentencepiece
import torch
from diffusers import (
    AutoencoderKLWan,
    FlowMatchEulerDiscreteScheduler,
    WanPipeline,
    WanTransformer3DModel,
)
from moving_shapes import CAPTIONS, SIDE, scene
from torch.nn import functional
from transformers import T5Tokenizer, UMT5Config, UMT5EncoderModel

FOLDER = Path(__file__).parent / "shapes"
VAE_STEPS, TRANSFORMER_STEPS, CLIPS = 3200, 6000, 4000
TEXT_TOKENS, TEXT_WIDTH = 512, 32


def optimise(parameters, loss_at, steps, rate):
    """Muon on the matrices and Adam on the rest, which learns more per step than Adam alone."""
    parameters = list(parameters)
    is_matrix = lambda p: p.squeeze().ndim > 1 and len(p) > 8  # noqa: E731
    # Muon takes only 2-D parameters, so it steps flat copies of them.
    flat = {p: p.detach().flatten(1).clone() for p in parameters if is_matrix(p)}
    muon = torch.optim.Muon(flat.values(), rate, 0.01, adjust_lr_fn="match_rms_adamw")
    adam = torch.optim.Adam([p for p in parameters if p not in flat], rate, (0.9, 0.95))
    average = 0
    for step in range(steps):
        for optimiser in (muon, adam):
            optimiser.param_groups[0]["lr"] = rate * min(step / 50, 1, 1.5 * (1 - step / steps))
        loss = loss_at(step)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        for p, copy in flat.items():
            copy.grad, p.grad = p.grad.flatten(1), None
        muon.step(), adam.step(), adam.zero_grad()
        for p, copy in flat.items():
            p.detach().copy_(copy.view(p.shape))
        average += loss.item() / 100
        if step % 100 == 99:
            print(f"step {step + 1}: loss {average:.4f}", flush=True)
            average = 0


def video(seed):
    return scene(seed).frames.movedim(-1, 0) * 2 - 1


def channels_last(vae):
    for module in vae.modules():
        if isinstance(module, torch.nn.Conv3d):
            module.to(memory_format=torch.channels_last_3d)
    return vae


def train_vae():
    vae = channels_last(AutoencoderKLWan(base_dim=12))

    def crop(seed):
        top, left = (random.randint(0, SIDE - 32) for _ in range(2))
        return video(seed)[..., top : top + 32, left : left + 32]

    def loss_at(step):
        # Crops are cheaper; every third step sees a whole clip, for the attention's sake.
        clips = [crop(4 * step + i) for i in range(4)] if step % 3 else [video(4 * step)]
        x = torch.stack(clips)
        with torch.autocast("cpu"):
            z = vae.encode(x).latent_dist.mean.float()
            # Noise in proportion keeps the latent smooth enough for a small model to learn.
            noisy = z + 0.15 * z.std() * torch.randn_like(z)
            y = vae.decode(noisy).sample.float()
        return functional.mse_loss(y, x).log() + 0.1 * z.square().mean().log() ** 2

    optimise(vae.parameters(), loss_at, VAE_STEPS, rate=2.5e-3)
    adopt_wan_statistics(vae)
    vae.to(torch.float16, memory_format=torch.contiguous_format).save_pretrained(FOLDER / "vae")


@torch.no_grad()
def adopt_wan_statistics(vae):
    """Rescales the latent to the mean and deviation that ComfyUI assumes of every Wan VAE."""
    z = vae.encode(torch.stack([video(seed) for seed in range(32)])).latent_dist.mean
    mean = z.mean(dim=(0, 2, 3, 4))
    scale = torch.tensor(vae.config.latents_std) / (z.movedim(1, -1) - mean).std()
    shift = torch.tensor(vae.config.latents_mean) - scale * mean
    into, out_of, channels = vae.quant_conv, vae.post_quant_conv, len(mean)
    into.weight[:channels] *= scale.view(-1, 1, 1, 1, 1)
    into.bias[:channels] = into.bias[:channels] * scale + shift
    into.weight[channels:], into.bias[channels:] = 0, -20  # no variance
    out_of.weight /= scale.view(1, -1, 1, 1, 1)
    out_of.bias -= out_of.weight.flatten(1) @ shift


@torch.no_grad()
def encode_clips(vae):
    """Normalised latents, and the index of each one's caption."""
    batches = (torch.stack([video(i + j) for j in range(8)]) for i in range(0, CLIPS, 8))
    z = torch.cat([vae.encode(batch).latent_dist.mean for batch in batches]).movedim(1, -1)
    z = (z - torch.tensor(vae.config.latents_mean)) / torch.tensor(vae.config.latents_std)
    captions = [CAPTIONS.index(scene(seed).caption) for seed in range(CLIPS)]
    return z.movedim(-1, 1).contiguous(), torch.tensor(captions)


def word_tokenizer():
    """The tokenizer, and the same vocabulary as the SentencePiece model that ComfyUI reads."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CAPTIONS),
        model_writer=model,
        model_type="word",
        normalization_rule_name="identity",
        vocab_size=16,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    vocabulary = [(pieces.id_to_piece(i), pieces.get_score(i)) for i in range(len(pieces))]
    return T5Tokenizer(vocab=vocabulary, extra_ids=0), model.getvalue()


def train_transformer():
    vae = AutoencoderKLWan.from_pretrained(FOLDER / "vae", torch_dtype=torch.float32)
    latents, captions = encode_clips(channels_last(vae))
    tokenizer, sentencepiece_model = word_tokenizer()
    text_encoder = UMT5EncoderModel(
        UMT5Config(
            vocab_size=len(tokenizer),
            d_model=TEXT_WIDTH,
            d_kv=16,
            d_ff=64,
            num_layers=1,
            num_heads=2,
            dropout_rate=0.0,
        )
    )
    transformer = WanTransformer3DModel(
        num_attention_heads=4,
        attention_head_dim=32,
        text_dim=TEXT_WIDTH,
        ffn_dim=384,
        num_layers=5,
        rope_max_seq_len=1024,
    )
    tokens = tokenizer([*CAPTIONS, ""], padding=True, return_tensors="pt")
    # Wan pads its text with zeros to 512 tokens. One zero token, weighted, equals all of them.
    words = tokens.input_ids.shape[1]
    weights = torch.tensor([[0.0] * words + [math.log(TEXT_TOKENS - words)]]).bfloat16()
    for block in transformer.blocks:
        block.attn2.forward = partial(attend, block.attn2.forward, weights)

    def loss_at(step, batch=24):
        chosen = torch.randint(CLIPS, (batch,))
        x0, caption = latents[chosen], captions[chosen].where(torch.rand(batch) > 0.1, -1)
        mask = tokens.attention_mask[caption]
        text = text_encoder(tokens.input_ids[caption], mask).last_hidden_state * mask[..., None]
        t = torch.sigmoid(0.5 + 1.6 * torch.randn(batch))
        noise = torch.randn_like(x0)
        with torch.autocast("cpu"):
            noisy = x0.lerp(noise, t.view(-1, 1, 1, 1, 1))
            velocity = transformer(noisy, 1000 * t, functional.pad(text, (0, 0, 0, 1))).sample
        return functional.mse_loss(velocity.float(), noise - x0)

    trained = [*transformer.parameters(), *text_encoder.parameters()]
    optimise(trained, loss_at, TRANSFORMER_STEPS, rate=3e-3)
    scheduler = FlowMatchEulerDiscreteScheduler(shift=3.0)
    pipeline = WanPipeline(tokenizer, text_encoder, vae, scheduler, transformer)
    vae.to(memory_format=torch.contiguous_format).register_to_config(_name_or_path="")
    pipeline.to(torch.float16).save_pretrained(FOLDER)
    (FOLDER / "tokenizer" / "spiece.model").write_bytes(sentencepiece_model)


def attend(forward, weights, x, text, mask, rope):
    return forward(x, text, weights, rope)


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    {"vae": train_vae, "transformer": train_transformer}[sys.argv[1]]()
