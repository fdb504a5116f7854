import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
products = pytest.importorskip("curate.audit.model.onednn")

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")


@pytest.fixture
def routed(monkeypatch):
    """The weights of each product that went through oneDNN."""
    seen, linear = [], products._linear
    monkeypatch.setattr(products, "_linear", lambda *args: seen.append(args[1]) or linear(*args))
    return seen


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_logits_agree_with_stock_torch(family, routed):
    sizes = {"hidden_size": 384, "num_hidden_layers": 1, "num_attention_heads": 4, "intermediate_size": 512}
    config = transformers.AutoConfig.for_model(family, vocab_size=400, **sizes)
    torch.manual_seed(0)
    network = transformers.AutoModelForCausalLM.from_config(config).eval()
    tokens = torch.randint(400, (2, 9))
    with torch.no_grad():
        for name, weights in network.named_parameters():
            if name.endswith("bias"):
                weights.normal_()
        stock = network(tokens).logits
        with products.OneDnnProducts():
            quick = network(tokens).logits
    assert len(routed) == {"gpt2": 5, "llama": 8}[family]
    torch.testing.assert_close(quick, stock, atol=1e-5, rtol=1e-4)


def test_gradients_and_other_types_stay_with_stock_torch(routed):
    layer, states = torch.nn.Linear(512, 512), torch.randn(16, 512)
    with products.OneDnnProducts():
        layer(states).sum().backward()
        with torch.no_grad():
            with torch.autocast("cpu"):
                assert layer(states).dtype == torch.bfloat16
            torch.addmm(states, states, layer.weight)
            layer.double()(states.double())
    assert layer.weight.grad is not None and not routed
