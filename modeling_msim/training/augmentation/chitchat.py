"""Chitchat vocabulary, which task-oriented training data rarely contains."""

_CHINESE = """
你 你 你 你们 我们 他 她 自己 别人 谁 什么 啥 为什么 怎么 哪儿 多大 吗 呢 啊 呀 吧 嘛 啦 哦 是 不是 是不是 不 没 没有
会 不会 能 可以 应该 真 真的 太 很 好 就 都 也 还 又 才 这么 那么 这样 这个 那个 喜欢 爱 讨厌 觉得 认为 认识 知道 懂
明白 记得 相信 告诉 说 说话 回答 聊天 笑 哭 睡觉 吃饭 工作 玩 叫 名字 朋友 爸爸 妈妈 孩子 男 女 人 东西 事 问题 开心
难过 生气 无聊 累 聪明 傻 可爱 漂亮 厉害 但是 因为 如果 所以
"""
_ENGLISH = """
you you you your yourself we they he she who why how what which are do does did not don't would should could ever never
really very so too much many like love hate think know believe feel mean say talk tell laugh cry sleep live work name
friend mother father child people person thing life world money idea reason happy sad angry bored tired smart stupid
old good bad better true but because if
"""


def get_chitchat_words(chinese: bool) -> list[str]:
    """Return the chitchat words of one language. Frequent words are repeated, to weight uniform sampling.

    Args:
        chinese: Whether to return the Chinese words instead of the English ones.
    """
    return (_CHINESE if chinese else _ENGLISH).split()
