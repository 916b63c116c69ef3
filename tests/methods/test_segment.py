import json
import random
import subprocess
import sys

from samesay_methods.segment import words

STOCK_JIEBA = """
import json, sys, jieba
jieba.dt.tmp_dir = sys.argv[1]
print(json.dumps([jieba.lcut(text) for text in json.load(sys.stdin)]))
"""


def test_chinese_words_are_those_of_stock_jieba(tmp_path):
    chance = random.Random(0)
    common = "的一是在不了有和人这中大为上个我以要他时来用们生到作地于出就分对成会可李王小明杭研"
    alphabets = common, common + "龘靐齉爨", [chr(code) for code in range(0x4E00, 0x9FA6)]
    texts = ["他来到了网易杭研大厦", "龘" * 1_000]
    texts += ["".join(chance.choices(own, k=size)) for own in alphabets for size in range(1, 200)]
    command = [sys.executable, "-c", STOCK_JIEBA, tmp_path]
    expected = json.loads(subprocess.check_output(command, input=json.dumps(texts), text=True))
    assert [list(words(text)) for text in texts] == expected
