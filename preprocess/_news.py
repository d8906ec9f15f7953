"""The words of the synthetic corpus, as (English, Chinese). Its companies and events are made up."""

from typing import NamedTuple

Phrase = tuple[str, str]


class Event(NamedTuple):
    headline: Phrase
    reports: list[Phrase]  # ways for an article to state the headline's facts


def _phrases(text: str) -> list[Phrase]:
    return [(en.strip(), zh) for en, _, zh in (each.partition("=") for each in text.split(","))]


COMPANIES = _phrases(
    "Bluepeak=蓝峰,Redleaf=红叶,Goldriver=金河,Silverlake=银湖,Greenfield=绿野,Whitecloud=白云,"
    "Northstar=北辰,Eastwind=东风,Ironbridge=铁桥,Sunridge=阳岭,Moonbay=月湾,Pinehill=松丘,"
    "Stonegate=石门,Clearspring=清泉,Snowpine=雪杉,Firebird=火鸟"
)
CITIES = _phrases(
    "Beijing=北京,Shanghai=上海,London=伦敦,Paris=巴黎,Berlin=柏林,Madrid=马德里,Cairo=开罗,"
    "Sydney=悉尼,Toronto=多伦多,Chicago=芝加哥,Rome=罗马,Seoul=首尔,Lima=利马,Oslo=奥斯陆,"
    "Nairobi=内罗毕,Bangkok=曼谷"
)
DAYS = _phrases("Monday=周一,Tuesday=周二,Wednesday=周三,Thursday=周四,Friday=周五")

EVENTS = [
    Event(
        ("{company} opens {number} stores in {city}", "{company}在{city}开设{number}家门店"),
        [
            ("{company} opened {number} new stores in {city} on {day}.", "{day}，{company}在{city}新开了{number}家门店。"),
            ("Shoppers in {city} now have {number} more {company} stores.", "{city}的顾客又多了{number}家{company}门店。"),
            ("In all, {number} stores were opened by {company} across {city}.", "共有{number}家门店由{company}在{city}各区开设。"),
        ],
    ),
    Event(
        ("{company} hires {number} engineers in {city}", "{company}在{city}招聘{number}名工程师"),
        [
            ("{company} will hire {number} engineers for its {city} office.", "{company}将为{city}办事处招聘{number}名工程师。"),
            ("On {day}, {number} engineers joined {company} in {city}.", "{day}，{number}名工程师在{city}加入{company}。"),
            ("The {city} team of {company} is looking for {number} engineers.", "{company}的{city}团队正在寻找{number}名工程师。"),
        ],
    ),
    Event(
        ("{company} sales in {city} rise {number} percent", "{company}在{city}的销量增长{number}%"),
        [
            ("{company} said on {day} that sales in {city} rose {number} percent.", "{company}{day}表示，{city}的销量上升了{number}%。"),
            ("Buyers in {city} pushed {company} sales up by {number} percent.", "{city}的买家使{company}的销量提高了{number}%。"),
            ("Sales grew {number} percent for {company} in {city}.", "销量方面，{company}在{city}增长了{number}%。"),
        ],
    ),
    Event(
        ("Storm grounds {number} {company} flights in {city}", "{city}暴雨致{company}{number}个航班取消"),
        [
            ("A storm in {city} forced {company} to cancel {number} flights.", "{city}的一场暴雨迫使{company}取消{number}个航班。"),
            ("{company} called off {number} flights as a storm hit {city} on {day}.", "{day}暴雨袭击{city}，{company}停飞了{number}个航班。"),
            ("Some {number} {company} flights stayed in {city} during the storm.", "暴雨期间，{company}有{number}个航班滞留{city}。"),
        ],
    ),
    Event(
        ("{city} schools get {number} computers from {company}", "{company}向{city}学校捐赠{number}台电脑"),
        [
            ("{company} gave {number} computers to schools in {city}.", "{company}把{number}台电脑送给了{city}的学校。"),
            ("Pupils in {city} received {number} computers, a gift from {company}.", "{city}的学生收到{number}台电脑，这是{company}的礼物。"),
            ("On {day}, {company} sent {city} schools {number} computers.", "{day}，{company}给{city}的学校送去{number}台电脑。"),
        ],
    ),
    Event(
        ("{city} orders {number} buses from {company}", "{city}向{company}订购{number}辆公交车"),
        [
            ("The city of {city} has ordered {number} buses from {company}.", "{city}市已从{company}订购了{number}辆公交车。"),
            ("{company} won a contract on {day} to build {number} buses for {city}.", "{company}{day}赢得合同，将为{city}生产{number}辆公交车。"),
            ("A fleet of {number} {company} buses is coming to {city}.", "{number}辆{company}公交车即将来到{city}。"),
        ],
    ),
]  # fmt: skip

# Sentences that a summary must leave out.
BACKGROUND: list[Phrase] = [
    ("The news spread quickly online.", "消息在网上迅速传开。"),
    ("A spokesperson declined to say more.", "发言人拒绝透露更多情况。"),
    ("More details are expected on {day}.", "更多细节预计在{day}公布。"),
    ("Analysts had not expected it.", "分析人士对此感到意外。"),
    ("Local papers put it on the front page.", "当地报纸在头版作了报道。"),
    ("The company is {years} years old.", "该公司已有{years}年历史。"),
    ("Its shares barely moved.", "其股价几乎没有变化。"),
    ("Residents had mixed views.", "居民的看法不一。"),
    ("Officials will meet again on {day}.", "官员们将于{day}再次开会。"),
    ("Rivals are watching closely.", "竞争对手正密切关注。"),
]
