import pytest

from samesay_methods.conflicts import find_conflict
from samesay_methods.glossary import Glossary

read = Glossary().read


@pytest.mark.parametrize(
    ("a", "b", "kind"),
    [
        ("Is flight 212 delayed?", "Is flight 221 delayed?", "number"),
        ("Is there a plan for three users?", "Is there a plan for 5 users?", "number"),
        ("二级建造师怎么报名", "一级建造师怎么报名", "number"),
        ("Can I park here on Sunday?", "Can I park here on Monday?", "opposite"),
        ("How do I unlock my door?", "How do I lock my door?", "opposite"),
        ("how to disable dark mode", "how do I turn on dark mode", "opposite"),
        ("How do I log out?", "How do I log in?", "opposite"),
        ("怎么关闭自动续费", "如何开通自动续费", "opposite"),
        ("余额转出要多久", "余额转入要多久", "opposite"),
        ("Which items can't be returned?", "Which items can be returned?", "negation"),
        ("Can I travel without a visa?", "Can I travel with a visa?", "negation"),
        ("孕妇不能吃的水果", "孕妇能吃的水果", "negation"),
        ("哪些城市不支持配送", "哪些城市支持配送", "negation"),
        ("How do I convert Word to PDF?", "How do I convert PDF to Word?", "direction"),
        ("上海到南京的车票", "南京到上海的车票", "direction"),
        ("How do I clean my oven?", "How do I clean my fridge?", "subject"),
        ("Do you ship to Canada?", "Do you ship to Mexico?", "subject"),
        ("How do I pause my order?", "How do I track my order?", "action"),
        ("社保卡怎么激活", "社保卡怎么挂失", "action"),
        ("护照丢了怎么补办", "身份证丢了如何补办", "subject"),
    ],
)
def test_a_near_twin_conflicts_in_both_directions(a, b, kind):
    assert find_conflict(read(a), read(b)).kind == kind
    assert find_conflict(read(b), read(a)).kind == kind


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("How do I delete my old account?", "How can I delete my account?"),
        ("I can't remember my password", "I forgot my password"),
        ("Is 10k enough?", "Is 10,000 enough?"),
        ("What does error 7 mean?", "What does this error mean?"),
        ("Where is the app?", "Where is the application?"),
        ("from Oslo to Rome by train", "to Rome from Oslo by train"),
        ("能不能开发票", "可以开发票吗"),
        ("支持不支持退货", "支持退货吗"),
        ("无线网怎么连接", "怎么连接无线网"),
        ("社保怎么查询", "社会保险如何查询"),
        ("五万元能贷吗", "5万能贷吗"),
    ],
)
def test_a_paraphrase_does_not_conflict(a, b):
    assert find_conflict(read(a), read(b)) is None
    assert find_conflict(read(b), read(a)) is None


def test_a_detail_that_variants_vary_is_no_conflict():
    variants = [read(f"send {amount} dollars to savings") for amount in (5, 20, 300)]
    query = read("send 70 dollars to savings")
    assert find_conflict(query, variants[0]).reason == "another number: 70, not 5"
    assert find_conflict(query, variants[0], variants) is None
