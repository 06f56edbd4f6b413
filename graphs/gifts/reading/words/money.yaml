# A key is a code, a sign with a usual meaning, or the codes that share a name. "?" is no currency's main unit.
currencies:
  $: \$, dollars?, bucks?, dollar[io], dólar(?:es)?, ドル, 달러, доллар, دولار
  ¥: ¥
  USD: >-
    usd, us ?\$, \$ ?us, u\$s?, (?:us|u\.s\.|american) dollars?, dollars? (?:us|américains?), dollari americani,
    dólares americanos, 米ドル, 美元, 美金, us-dollar
  CAD: >-
    cad, ca?\$, can\$, cdn, \$ ?ca, canadian(?: dollars?)?, dollars? canadiens?, dollari canadesi, dólares canadenses,
    カナダドル
  AUD: >-
    aud, au?\$, (?:australian|aussie)(?: dollars?)?, dollars? australiens?, dollari australiani, dólares australianos,
    豪ドル
  NZD: nzd, nz\$, (?:nz|new zealand) dollars?
  SGD: sgd, sg?\$, singapore dollars?
  HKD: hkd, hk\$, hong kong dollars?, 香港ドル
  TWD: twd, nt\$
  EUR: €, eur, euros?, euri, balles?, ユーロ, 欧元, 歐元, 유로, евро, ευρώ, يورو
  GBP: >-
    £, gbp, pounds?(?: sterling)?, quid, livres? sterling, sterline, libras?, pfund, ポンド, 英镑
  BRL: r\$, brl, reais, real, contos?, pilas?, paus?, mangos, レアル
  JPY: jpy, yens?, ienes?, 円, えん, 日元, 엔
  CHF: >-
    chf, (?:swiss )?francs?(?: suisses?)?, franchi(?: svizzeri)?, francos suíços, franken
  INR: ₹, inr, rs\.?, rupees?, roupies, रुपये, रुपए
  CNY: cny, rmb, yuan, 元, 块, 人民币
  KRW: ₩, krw, korean won, ウォン, 원
  MXN: mxn, mx\$, mexican pesos, pesos mexicanos
  SEK: sek, swedish kron(?:a|or)
  NOK: nok, norwegian kroner?
  DKK: dkk, danish kroner?
  PLN: pln, zł, zlotys?, złotych
  CZK: czk, kč
  RUB: ₽, ro?ubles?, руб
  TRY: ₺, tl
  ZAR: zar, rand
  EGP: egp, egyptian pounds?
  ILS: ₪, shekels?
  PHP: ₱, php
  THB: ฿, thb, baht
  NGN: ₦, ngn, naira
  AED: aed
  SAR: sar
  KWD: kwd
  MXN ARS COP CLP PHP: pesos?
  SEK NOK DKK ISK: kr, kron(?:a|e|en|er|or)
  AED SAR KWD MAD QAR: dirhams?, dinars?, riyals?
  "?": francs? cfa, f?cfa, lira, lire, pence, centimes, centesimi, centavos, btc, bitcoins?
dollars: {US: USD, CA: CAD, AU: AUD, NZ: NZD, SG: SGD, HK: HKD, TW: TWD}
currency_link: >-
  [.,]-, d', de, di, ish, -ish, or so, odd
vague: >-
  few, several, some(?= hundred), quelques, qualche, alguns, algumas, paar, 数, 何, 几, (?:^|(?<=is )|(?<=of ))-(?! ),
  minus

range_to: -, --, ~, to, or, or maybe, up to, /, à, a, ai, ou, o, até, e no máximo, bis, oder, から, か, 、, 到, 至
range_and: and, &, et, e, e i, ed, e os, und, y
between: between, btwn?, entre, entre os, tra, fra, tra i, fra i, tra gli, zwischen
clause_end: >-
  [,、()], \s-\s, but, so(?! far| tenho| posso), because, though, although, while, mais(?! de| do| que| ou| barat), donc,
  ma(?= (?:non|io|ora|posso|ho|il|al)\b), però, quindi, mas(?! de), porém, então, aber, (?<=[たすだい])が, けど, ので,
  (?:and|et|e|und|y)(?= (?:i|we|my|he|she|it|loves|likes|je|j|mon|il|elle|on|io|ho|eu|tenho|posso|quero|ich|tengo|puedo)\b)

# These cues count only directly before the amount, or directly after it if their name says so.
ceiling:
  en: >-
    south(?: of)?, up ?to, under, below, less than, within,
    (?:max\w*|limit|cap(?:ped)?(?: it)?)(?: of| at| is|'s| de| di| e)?, at (?:the )?most, tops, cheaper than,
    stretch(?: it)? to, as (?:high|much) as, <=?, ≤
  fr: >-
    jusqu'?à, jusque, moins de, au plus, en dessous de, sous(?: les)?, plafond(?: de)?, inférieur à
  it: >-
    fino ai?, entro(?: i| gli)?, massimo(?: di)?, meno di, sotto(?: i| ai| gli)?, tetto(?: di)?
  pt: >-
    até, menos de, abaixo de, (?:teto|limite)(?: de| é| es)?
  de: >-
    bis(?: zu)?, höchstens, unter, weniger als
  es: >-
    hasta, como mucho, por debajo de, tope(?: de)?
  ja: 上限は?, 最大で?, 最高で?, 高くても, マックス
ceiling_after: >-
  max\w*(?! ?[0-9$€£]), tops, at (?:the )?(?:very )?most, (?:or|and) (?:less|under|below), limit, cap, budget,
  is (?:my|the|our) (?:\w+ )?(?:max\w*|limit|ceiling|cap), (?:au )?(?:grand )?max\w*(?! ?[0-9$€£]), tout au plus,
  ou moins, pas plus, (?:al )?massimo, al max, non di più, (?:no|como) máximo, como mucho, ou? menos, höchstens,
  (?:くらい|ぐらい|程度)?(?:まで|以[内下]|未満|[がを]上限|が限界|しか(?!しな|しま))
floor: >-
  at least, min(?:imum|imo)?(?: of| is| di| de)?, more than, higher than, over, above, exceed\w*, beyond, past, from,
  >=?, starting at, au moins, plus de, à partir de, au-(?:dessus|delà) de, dépasser(?: les)?, almeno, più di,
  (?:oltre|sopra|superare|superi|sforare)(?: i| ai)?, (?:pelo|al) menos, mais (?:de|que|do que), acima de, más de,
  (?:ultra)?pass?(?:ar|e)(?: de| dos)?, mindestens, mehr als, über, ab, 最低(?:でも)?, 少なくとも
floor_after: >-
  \+(?! ?[a-z]), or more, and up, minimum(?! ?[0-9$€£]), at least, ou plus, o più, ou mais, o más, 以上, から(?!.), [をは]超え
hedge: >-
  about, around, roughly, approx\w*, maybe, perhaps, probably, like, say, just, only, somewhere, ideally, near,
  close to, of, the, ~, [:=], environ, autour de, dans les, vers, à peu près, disons, une?, circa, sui, intorno ai?,
  tipo, una, i, uns, cerca de, em torno de, por volta de, na faixa d(?:e|os), só, etwa, ca, ungefähr, um die, nur, unos,
  alrededor de, solo, 約, だいたい, between, entre, tra, fra, dai, zwischen
offer: >-
  more(?= ?$), let'?s(?: \w+)?, have, got, for, make (?:it|that), go (?:with|to), try, do, thinking, think, meant?,
  actually, ok(?:ay)?, fine, yes, yeah, sure, then, wait, sorry, no(?= ), um+, hm+, well, how, what, it'?s, guess,
  instead, rule is, (?:it|that)(?: up| down)? to, j'ai(?: que)?, on a, pour, plutôt, alors, finalement, mettons, ho,
  per, da, anzi, facciamo, allora, tenho, por, de, aliás, pode ser, für, dann, doch, lieber, sagen wir, habe, tengo,
  mejor, じゃあ?, やっぱり?, いや, [はでにを]
article: an?, the, his, her, their, that, this, those, these, my
may_follow: >-
  ballpark, mark, give or take, max\w*, tops, or, and, at, for, on, to, in, is, would, should, will, if, then, please,
  pls, thanks, total, all, each, per, a head, -?ish, now, instead, this, maybe, works, sounds, budget, range, limit,
  incl\w*, plus, with, i, he, she, likes, loves, into, left, pour, environ, alors, svp, ou, et, au, en, chacun\w*, par,
  si, ça, c'est, tout, circa, al, a testa, allora, va, o, e, grazie, no, pra, para, por, cada, então, com, como, y, für,
  bitte, ausgeben, und, くらい, ぐらい, 位, 前後, 程度, ほど, 台, まで, 以[内下上], 未満, で, かな, に, ずつ, を, が, なら, しか, 左右
unit: >-
  -?(?:years?|yrs?|y/?o|months?|weeks?|days?|hours?|hrs?|minutes?|mins?|pieces?|pcs|inch(?:es)?|players?), st, nd, rd,
  th, '?s, %, [/:-][0-9], [ap]m, cm, km, kg, ml, gb, miles?, people, of (?:us|them), kids, gifts, ideas, options, times,
  ans?, mois, jours?, semaines?, personnes, ème, ann[oi], mes[ei]s?, giorni, settimane, persone, anos?, dias?, semanas?,
  pessoas, personas, jahren?, tagen?, wochen?, personen, [歳才代人名年月日週時個本枚回号緒番つ], 周年, [かヶ]月, ピース
# Words that tie a sum into a sentence about something else.
joins: >-
  at, to, on, with, from, by, than, is, are, was, were, be, been, [a-z]+'(?:s|re), nearly, almost, still, now, gets,
  hits?, won, lost, makes?, weighs?, takes, needs, saves, raised, collects, à, est, sont, fait, a, di, quasi, em, e,
  era, foi, ficam?, são, ist, sind, war, es, son
# A thing and its price: "a watch for $300", "her Stanley cup ($45)".
priced: >-
  (?:an?|the|this|that|some|une?|des|le|la|uno|una|il|uma?|o|el|eine?n?|die|das|de[rn]) (?!(?:budget|max|lim|total|valor|tet|orc|fourch))(?:\w+ ){1,3}(?:for|at|à|pour|de|da|por|für),
  (?:one|celui|celle|quell[oa]) (?:for|at|à|da)
change: another, extra, additional, add, (?:up|down|it|budget) by, r?ajoute\w*, aggiung\w+, altri, otros, あと, プラス
change_after: >-
  more, less(?! than), extra, cheaper, higher, lower, (?:de|en) (?:plus|moins), in (?:più|meno), a (?:mais|menos),
  más(?! o), mehr, weniger, 安く, 高く, 追加, 上げ, 下げ
other_after: >-
  (?:an?|per) (?:hour|day|month|week|night|bottle|pair|ticket|lesson), par mois, al mese?, por mês, im monat, off,
  discount, last (?:year|time|christmas), (?:(?:for|in|on|of) )?(?:shipping|postage|delivery),
  d[ei] (?:livraison|spedizione|frete|envío), l'an dernier, l'anno scorso, (?:no |el )?ano pass?ado, ではなく, じゃなく, は無理,
  (?:くらい|ぐらい|以上)?も?(?:する|します|した|しました|して|だった|でした|かかっ|使っ|使いました), の.{1,14}(?:あげ|贈っ|贈りま|もら|持って|買っ|買いま)

# These cues count anywhere in the amount's clause.
budget: >-
  budget\w*, ^ ?price(?= ?:), spend(?:ing)?, afford, stretch, range, price point, to use, set aside, to work with,
  part with, (?:can|could|will|to|'ll|'d) (?:only )?(?:pay|do|go|manage|spare), (?:chip|pitch|put)\w* in,
  keep (?:it|things), should cost, (?:something|anything) (?:that costs|costing), only (?:have|got), dépenser, mettre,
  met(?:s|tons)?, monter, fourchette, réuni, j'?ai que, spendere, spesa, arriv(?:o|are) a, mettiamo, ho solo, orçamento,
  gastar, pagar, faixa, só tenho, ausgeben, presupuesto, 予算, 出せ, 使え, 出し合, [预預]算, 예산, бюджет
gift: >-
  gifts?(?! ?cards?| certif| vouch), presents?, something, anything, ideas?, looking for, cadeaux?, quelque chose,
  cherche, regal[oi], qualcosa, pensier\w+, cerco, presentes?, prenda, algo, procuro, geschenk, etwas, busco, プレゼント,
  ギフト, のもの, 探して, の予算
own: >-
  i, we, im, thinking, aiming, looking, hoping, happy to, gifts?, something, je, j', nous, io, pensavo, vorrei, posso,
  eu, queria, quero, consigo, ich, wir, yo, puedo, quiero, 思って, 考えて, 十分, 目安, 精一杯, お願い, 探して, 予定
preference: ideally, preferably, prefer, idéalement, meglio, idealmente, am liebsten, できれば, 理想
other: >-
  looked at, spotted, dropped, lent, charge[ds]?, costs?, costing, priced?, retails?, sells?, sold, go(?:es|ing) for,
  worth, spent, spends, paid, pays, bought, gave, sent me, got (?:me|him|her|them), saw, seen, found, earns?, salary,
  rent, owes?, shipping, on sale, runs? (?:about|around|you|me), (?:it|one|that|tickets) runs?,
  (?:s?he|they) (?:already )?(?:has|have|owns?) an?, repéré, coût\w+, vaut, dépensé, payé, acheté, offert, vu, vengono,
  viene, costa\w*, speso, (?:pagat|comprat|regalat|vist)[oa], cust\w+, gast(?:ei|é|ou), pag(?:uei|ué|ou),
  compr(?:ei|é|ou), deu, vi, frete, kostet\w*, gekostet, cuestan?, costó, 定価, 送料は, 給料
negation: >-
  not, never, nothing, without, \w+n't, cant, dont, wont, cannot, no(?= (?:way|more|higher|más|quiero|puedo)), pas,
  sans, rien, non(?= \w), senza, niente, não, sem, nada, sin, nicht
negation_after: ない, ません, 無理, 厳しい, 避け, ように

# These cues count anywhere in the amount's sentence.
for_sale: >-
  (?:wants|wanted|eyeing|eyes? on|ask\w+ for|hint\w+ \w+|dream\w+ \w+|showed me|about|saw|seen|found|spotted) (?:an?|the|this|that|these|those),
  (?:s?he|they) (?:really )?(?:wants?|wanted)(?! \w+ing),
  (?:the|that|those) (?:\w+ ){1,3}(?:s?he|they) (?:likes?|loves?), (?<!for )(?:his|her) (?:\w+ ){1,3}\(, spent all,
  qu'(?:il|elle) veut, che vuole, que (?:el[ea] quer|quiere), wünscht sich,
  (?:veut|vuole|quer|quiere|vu|visto|vi) (?:une?|le|la|il|una|uma?|o|el), (?:欲しい|欲しがって|気になって)(?:(?!予算)[^、]){1,12}は
too_much: >-
  that'?s out, insane, crazy, too (?:much|expensive|pricey|steep), out of (?:reach|my|our), can'?t afford, trop cher,
  troppo, não dá, (?:muito|muy|demasiado) caro, zu teuer, 高すぎ, 無理
past: >-
  last (?:year|time|christmas|birthday|month|gift|present), previously, used to, usually,
  l'an(?:née)? (?:derni|pass)\w+, l'anno scorso, l'ultima volta, ano pass?ado, última vez, letztes (?:jahr|mal), 去年, 昨年,
  前回, いつもは
now: >-
  this (?:year|time), now, today, but, cette (?:année|fois), mais, quest'anno, stavolta, ora, ma, es[st]e ano, agora,
  ahora, mas, pero, dieses (?:jahr|mal), diesmal, jetzt, aber, 今年, 今回

correction: >-
  hang on, hold on, but now, never mind, forget that, wait, actually, sorry, meant?, make (?:it|that), scratch that,
  on second thoughts?, oops, or rather, instead, let'?s (?:say|go), (?:no|non|não|nein)(?=[,.!]), plutôt, en fait,
  finalement, pardon, anzi, scusa, facciamo, aliás, na verdade, quer dizer, ou melhor, doch, lieber, meinte, mejor,
  perdón, いや, やっぱり?, やはり, 訂正, ではなく, 間違え
each: >-
  each, apiece, a head, per (?:person|head), chacun\w*, par personne, a testa, ciascun\w+, cada, por pessoa,
  por persona, pro person, jede[rs]?, ずつ, [一1]人(?!暮)
pooling: >-
  of us, and i, we, everyone, (?:chip|pitch|put)\w* in, group gift, et moi, on (?:est|met), nous, siamo, mettiamo,
  somos, vaquinha, cada uno?, wir, 人で, 出し合, みんなで
unlimited: >-
  no (?:budget |price |spending )?limit, money is no \w+, any (?:price|budget), (?:price|budget|money) doesn'?t matter,
  unlimited, (?:pas de|sans|senza|nessun|sem|sin|kein) limit[ei]?, peu importe le prix, 上限は?(?:なし|ない|ありません), いくらでも
