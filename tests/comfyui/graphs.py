"""Pieces of graph that several tests build."""

from support import save

SETTINGS = {"caption": "", "unit": "bytes", "fps": 16, "seed": 0}


def starter(graph):
    model, vae, _ = graph.add("VOVLoadStarter")
    return {"model": model, "vae": vae}


def picture(server, graph, frame):
    name = f"{hash(frame.numpy().tobytes())}.png"
    save(frame, server.base / "input" / name)
    return graph.add("LoadImage", image=name)[0]


def fit(graph, prior, images, **settings):
    settings = SETTINGS | {"size": 400, "effort": "draft"} | settings
    return graph.add("VOVFit", images=images, **prior, **settings)


def select(graph, prior, images, **settings):
    settings = SETTINGS | {"size": 200, "steps": 6} | settings
    return graph.add("VOVSelect", images=images, **prior, **settings)


def write(graph, memory, prefix="memory"):
    return graph.add("VOVEntropyEncode", memory=memory, filename_prefix=prefix)


def decode_file(graph, prior, file):
    return graph.add("VOVDecode", memory=graph.add("VOVLoadMemory", file=file)[0], **prior)


def stock_sample(graph, prior, conditioning, nonce):
    """The stock KSampler's picture. `nonce` changes nothing but keeps it out of the cache."""
    latent = graph.add("EmptyLatentImage", width=32, height=32, batch_size=1)[0]
    samples = graph.add(
        "KSamplerAdvanced",
        model=prior["model"],
        positive=conditioning,
        negative=conditioning,
        latent_image=latent,
        add_noise="enable",
        noise_seed=3,
        steps=8,
        cfg=1,
        sampler_name="euler",
        scheduler="normal",
        start_at_step=0,
        end_at_step=100 + nonce,
        return_with_leftover_noise="disable",
    )[0]
    return graph.add("VAEDecode", samples=samples, vae=prior["vae"])[0]
