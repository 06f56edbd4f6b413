# "$" stands for any dollar. "?" stands for a name that several currencies share, or that is not a currency's main unit.
currencies:
  $: \$, dollars?, bucks?, dollar[io], dólar(?:es)?, ドル
  USD: >-
    usd, us ?\$, \$ ?us, u\$s?, (?:us|u\.s\.|american) dollars?, dollars? (?:us|américains?), dollari americani,
    dólares americanos, 米ドル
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
  EUR: €, eur, euros?, euri, balles?, ユーロ
  GBP: >-
    £, gbp, pounds?(?: sterling)?, quid, livres? sterling, sterline, libras?, ポンド
  BRL: r\$, brl, reais, real, contos?, pilas?, paus?, mangos, レアル
  JPY: ¥, jpy, yens?, ienes?, 円, えん
  CHF: >-
    chf, (?:swiss )?francs?(?: suisses?)?, franchi(?: svizzeri)?, francos suíços
  INR: ₹, inr, rs\.?, rupees?, roupies
  CNY: cny, rmb, yuan, 元
  KRW: ₩, krw, korean won, ウォン
  MXN: mxn, mx\$, mexican pesos, pesos mexicanos
  SEK: sek, swedish kron(?:a|or)
  NOK: nok, norwegian kroner?
  DKK: dkk, danish kroner?
  PLN: pln, zł, zlotys?
  CZK: czk, kč
  ZAR: zar, rand
  AED: aed
  SAR: sar
  EGP: egp, egyptian pounds?
  KWD: kwd
  ILS: ₪, shekels?
  PHP: ₱, php
  THB: ฿, thb, baht
  NGN: ₦, ngn, naira
  "?": >-
    pesos?, kr, kron(?:a|e|er|or), dirhams?, dinars?, riyals?, francs? cfa, f?cfa, lira, lire, pence, centimes,
    centesimi, centavos, btc, bitcoins?
dollars: {US: USD, CA: CAD, AU: AUD, NZ: NZD, SG: SGD, HK: HKD, TW: TWD}
currency_first: >-
  (?:(?:usd|cad|aud|nzd|sgd|hkd|mxn) ?|us ?|u|can|ca?|au?|nz|sg?|hk|nt|mx|r)?\$, [€£¥₹₩₪₱฿₦], rs\.?, euro, usd, cad,
  aud, nzd, sgd, hkd, eur, gbp, brl, jpy, chf, inr, cny, rmb, krw, mxn, sek, nok, dkk, pln, czk, zar, aed, sar, egp,
  kwd, php, thb, ngn, kr
currency_link: >-
  [.,]-, d', de, di, ish, -ish, or so, odd
currency_apart: >-
  currency(?: is|:)?, devise ?:?, valuta:?, moeda:?, (?<=[0-9] )(?:in|en|em), (?<=[0-9],\s)(?:in|en|em)
vague: few, several, some(?= hundred), quelques, qualche, alguns, algumas, 数, 何
minus: (?:^|(?<=is )|(?<=of ))-(?! ), minus, negative

range_to: -, --, ~, to, or, or maybe, up to, /, à, a, ai, ou, o, até, e no máximo, から, か, 、
range_and: and, &, et, e, e i, ed, e os
between: between, btwn?, entre, entre os, tra, fra, tra i, fra i, tra gli

clause_end: >-
  [,、()], \s-\s, but, so(?! far| tenho| posso), because, though, although, while, whereas,
  mais(?! de| do| que| ou| barat), donc, car(?= [cijle]\w?\b), ma(?= (?:non|io|ora|posso|ho|il|al)\b), però, quindi,
  mas, porém, então, and(?= (?:i|we|my|he|she|it|loves|likes|enjoys)\b), et(?= (?:je|j|mon|il|elle|on)\b),
  e(?= (?:io|ho|eu|tenho|posso|quero)\b), (?<=[たすだい])が, けど, ので

# These cues count only directly before the amount.
ceiling:
  en: >-
    south(?: of)?, up ?to, under, below, less than, within, max(?:imum)?(?: of| is|'s)?, at (?:the )?most, tops,
    cap(?:ped)?(?: it)?(?: of| at| is|'s)?, limit(?: of| is|'s)?,
    (?:no|not|nothing) (?:more than|over|above|higher than), cheaper than, stretch(?: it)? to, as (?:high|much) as, <=?,
    ≤
  fr: >-
    jusqu'?à, jusque, moins de, maxi?(?:mum)?(?: de)?, au plus, pas plus de, en dessous de, sous(?: les)?,
    plafond(?: de)?, inférieur à
  it: >-
    fino ai?, entro(?: i| gli)?, massimo(?: di)?, meno di, sotto(?: i| ai| gli)?, non (?:più di|oltre(?: i)?),
    tetto(?: di)?
  pt: >-
    até, máximo(?: de)?, menos de, abaixo de, não mais (?:do )?que, teto(?: de| é)?, limite(?: de| é)?
  ja: 上限は?, 最大で?, 最高で?, 高くても, マックス
ceiling_after:
  en: >-
    max(?:imum)?(?! ?[0-9$€£]), tops, at (?:the )?(?:very )?most, or (?:less|under|below), and (?:under|below), limit,
    cap, budget, is (?:my|the|our) (?:\w+ )?(?:max\w*|limit|ceiling|cap)
  fr: maxi, grand max\w*, au (?:grand )?max\w*, tout au plus, ou moins, pas plus
  it: (?:al )?massimo, al max, non di più
  pt: no máximo, ou menos, estourando
  ja: (?:くらい|ぐらい|程度)?(?:まで|以内|以下|未満|が上限|が限界|を上限|しか(?!しな|しま))
firm_ceiling: >-
  max\w*, up to, tops, at most, more than, over, above, limit, jusqu'?à, plus de, massimo, fino a, oltre, até, máximo,
  まで, 上限
floor:
  en: >-
    at least, min(?:imum)?(?: of| is)?, more than, over, above, exceed\w*, beyond, past, from, starting (?:at|from),
    upwards of, >=?
  fr: >-
    au moins, plus de, à partir de, au-dessus de, dépasser(?: les)?, au-delà de
  it: >-
    almeno, minimo(?: di)?, più di, oltre(?: i)?, sopra(?: i| ai)?, superare(?: i)?, superi(?: i)?, a partire da
  pt: >-
    pelo menos, mínimo(?: de)?, mais (?:de|que|do que), acima de, a partir de, (?:ultra)?pass(?:ar|e)(?: de| dos)?
  ja: 最低でも, 最低, 少なくとも
firm_floor: at least, min\w*, au moins, almeno, pelo menos
floor_after: >-
  \+(?! ?[a-z]), or more, and up, minimum(?! ?[0-9$€£]), at least, ou plus, o più, in su, ou mais, pra cima, no mínimo,
  以上, から(?!.), [をは]超え
hedge: >-
  about, around, roughly, approx\w*, maybe, perhaps, probably, like, say, just, only, somewhere, ideally, preferably,
  near, close to, of, the, ~, [:=], environ, autour de, dans les, vers, à peu près, genre, disons, peut-être, une?,
  circa, sui, sugli, intorno ai?, attorno ai, tipo, diciamo, forse, una, i, uns, umas, cerca de, em torno de,
  por volta de, mais ou menos, na faixa d(?:e|os), talvez, só, 約, だいたい, 大体, between, entre, tra, fra, dai
hedge_after: -?ish, or so, environ, circa, mais ou menos, くらい, ぐらい, 位, 前後, 程度, ほど, 台, で
offer: >-
  more(?= ?$), let'?s, (?:i|we)(?:'ve| have| only have| just have|'ve only)?(?: got)?, got, have, for, make (?:it|that),
  let'?s (?:say|do|go|try)(?: with)?, go (?:with|to), try, do, thinking, think, meant?, actually, ok(?:ay)?, fine, yes,
  yeah, sure, then, wait, sorry, no(?= ), um+, hm+, well, how, what, it'?s, guess, instead,
  (?:raise|bump|lower|drop|increase|change) (?:it|that)(?: up| down)? to, each, in, j'ai(?: que)?, on a, pour, plutôt,
  alors, bon, finalement, pardon, en fait, mettons, chacun, à, ho, abbiamo, per, da, anzi, facciamo, allora, va bene,
  tenho, temos, por, de, na verdade, aliás, quer dizer, melhor, pode ser, cada um, じゃあ?, では, やっぱり?, いや, 一人, 1人, ひとり, は,
  で, に, を
# These cues count anywhere in the amount's clause.
budget:
  en: >-
    (?:card|voucher) to use, ^ ?price(?= ?:), to use up, budget\w*, spend(?:ing)?, afford, stretch,
    price (?:range|point|limit), range, (?:can|could|will|to|'ll|'d) (?:only )?(?:pay|do|go|manage|spare), set aside,
    saved(?: up)?, to work with, chip\w* in, pitch\w* in, put\w* in, (?<!he )(?:collected|raised), pooled,
    keep (?:it|things), my price, should(?: only)? cost, (?:something|anything) (?:that costs|costing),
    ^(?:a )?(?:gift|present) worth
  fr: dépenser, mettre, met(?:s|tons)?, monter, aller jusqu, consacrer, fourchette, cagnotte, réuni, récolté, enveloppe
  it: spendere, spesa, disposizione, arrivare, mettiamo, raccolto, stare
  pt: orçamento, gastar, pagar, investir, verba, faixa, juntamos, vaquinha, disponível
  ja: 予算, 出せ, 使え, 出し合
budget_next: >-
  (?:only|just) (?:have|got), (?:je n'|j')ai que, ho solo, só tenho, arrivo a, arrivare a, monter à, chegar a,
  budget(?:'s| is| would be| will be| to| at| est| est de| de| è| è di| di| max\w*)?, spend, afford,
  (?:can|could) (?:only )?(?:pay|do|go to|manage), price range(?: is)?, dépenser, mettre, spendere,
  orçamento(?: é| de| é de)?, gastar, 予算[はが]?
gift: >-
  gifts?(?! ?cards?| certif| vouch), presents?, something, anything, ideas?, secret santa, cadeaux?, quelque chose,
  idées?, un truc, regal[oi], qualcosa, pensier\w+, presentes?, prenda, algo, alguma coisa, lembran\w+, の?プレゼント, の?ギフト,
  のもの, の品
about: >-
  about, around, roughly, approx\w*, maybe, ~, environ, autour de, dans les, circa, sui, intorno ai?, uns, cerca de,
  em torno de, por volta de, na faixa d(?:e|os)
preference: ideally, preferably, prefer, better, idéalement, de préférence, meglio, idealmente, de preferência, できれば, 理想
# The customer speaks of their own money.
own: >-
  i, we, i'm, im, thinking, aiming, looking, happy to, willing to, je, j',
  on (?:a|peut|pens\w+|veut|voudrait|cherche|vise), nous, io, pensavo, vorrei, posso, eu, queria, quero, consigo
own_after: 思って, 考えて, 十分, 目安, 精一杯, お願い, 探して, 予定
thing_priced: >-
  (?:an?|the|this|that|some|une?|des|le|la|uno|una|il|uma?|o) (?!(?:budget|max|lim|total|valor|tet|orc|fourch)\w*)(?:\w+ ){1,3}(?:for|at|à|pour|de|da|por)
thing_bracketed: >-
  (?<!for )(?:an?|the|this|that|these|those|his|her|une?|le|la|son|sa|il|una|uma?|o) (?:[a-z0-9'-]+ ){1,4}\((?:about|around|like|~)?
# The recipient wants some thing, so a sum in the same sentence may be its price.
wish: >-
  (?:wants|wanted|eyeing|eyes? on|ask(?:ed|s|ing) for|hint(?:s|ed|ing) (?:at|about)|dream(?:s|ing) (?:of|about)|saving(?: up)? for|showed me|begging for|(?:talk\w+|on) about) (?:an?|the|this|that|these|those),
  (?:veut|voudrait|vuole|vorrebbe|sogna|quer|pediu|sonha com) (?:une?|le|la|il|una|uma?|o), rêve d'une?,
  (?:s?he|they) (?:really )?(?:wants?|wanted|asked for)(?= ?[,(:-]), wants (?:\w+ ){1,3}but,
  (?:the|that|those) (?:\w+ ){1,3}(?:s?he|they) (?:really )?(?:wants?|wanted|likes?|loves?),
  qu'(?:il|elle) (?:veut|voudrait), che (?:vuole|vorrebbe), que el[ea] quer,
  (?:欲しい|欲しがって|気になって|狙って)(?:(?!予算)[^、]){1,12}は
seeking: >-
  looking for, (?:i|we) (?:want|need), find, suggest, recommend, cherche, voudrais, cerco, vorrei, procuro, quero,
  queria, 探して, ありますか
article: an?, his, her, their, that, those, these, my
may_follow: >-
  ballpark, mark, give or take, region, pro, max\w*, tops, or, and, at, for, on, to, in, is, would, should, will, if,
  then, please, pls, thanks, total, all, each, per, a head, apiece, -?ish, now, instead, this, maybe, works, sounds,
  budget, range, limit, incl\w*, plus, with, i, he, she, likes, loves, into, left, between, pour, environ, alors, svp,
  ou, et, au, en, chacun\w*, par, si, ça, c'est, tout, livraison, cette, circa, al, a testa, ciascun\w+, allora, va, o,
  e, di budget, grazie, no, pra, para, por, cada, mais ou menos, então, tá, mesmo, com, くらい, ぐらい, 位, 前後, 程度, ほど, 台, まで,
  以[内下上], 未満, で, かな, に, ずつ, を, が, なら, しか
unit:
  en: >-
    -?(?:years?|yrs?|y/?o|months?|weeks?|days?|hours?|hrs?|minutes?|mins?|pieces?|pcs|inch(?:es)?|players?), st, nd, rd,
    th, '?s, %, [/:-][0-9], [ap]m, cm, mm, km, kg, lbs?, ml, gb, miles?, people, of (?:us|them), kids, gifts, ideas,
    options, times, (?:race|run)s?, jan\w*, feb\w*, march, april, may, june, july, aug\w*, sept\w*, oct\w*, nov\w*,
    dec\w*
  fr: ans?, mois, jours?, semaines?, heures?, personnes, pièces, ème
  it: ann[oi], mes[ei], giorni, settimane, ore, persone, pezzi
  pt: anos?, aninhos, meses, dias?, semanas?, horas?, pessoas, peças
  ja: 歳, 才, 代, 人, 名, 年, 月, 日, 週, 時, 個, 本, 枚, 回, 周年, [かヶ]月, 号, ピース, 緒, 番, つ

# Money that is not the budget.
other:
  en: >-
    looked at, spotted, dropped, lent, charge[ds]?, make(?= [$€£]|$), costs?, costing, priced?(?: at)?, retails?, rrp,
    sells?, sold, go(?:es|ing) for, worth, spent, spends, paid, pays, bought, gave, sent me, got (?:me|him|her|them),
    blew, saw, seen, found, earns?, salary, rent, owes?, shipping, postage, delivery, on sale, listed, quoted,
    sets? \w+ back, runs? (?:about|around|close to|you|me), (?:it|one|that|which|tickets) runs?, comes? (?:to|in at),
    starts? at, allowance, pocket money
  fr: >-
    repéré, coûte\w*, coûtai\w+, coûté, vaut, valai\w+, dépensé, payé, acheté, offert, vu, gagne, (?:est|sont) à,
    frais de port
  it: >-
    vengono, costa\w*, vale, speso, pagat[oa], comprat[oa], regalat[oa], vist[oa], guadagn\w+, viene,
    spedizione
  pt: >-
    custa\w*, custou, gastei, gastou, gastamos, paguei, pagou, comprei, comprou, dei, deu, vi, ganh\w+,
    sai por, frete
  ja: 定価, 送料, 給料, 家賃
# These also just describe a person: "she has a cat $20".
other_if_joined: >-
  was, were, (?:he|she|they) (?:already )?(?:has|have|owns?), already, won, lost, makes, weighs?, était, déjà, era, già,
  foi, tá, está
# Words that tie a sum into the sentence.
joins: >-
  at, for, to, on, with, from, by, than, be, been, [a-z]+'s, nearly, almost, originally, easily, still, now, over, gets,
  hits?, reache[sd], takes, needs, saves, saved, raised, collects, bets?, tips?, donate[ds], à, pour, de, fait, presque,
  a, da, di, per, quasi, por, em, quase
is: is, are, they'?re, est, sont, è, é, são, ficam?
limit: >-
  rule, max\w*, limit\w*, cap, ceiling, total, tetto, teto, plafond, (?:can|could) do, (?:i|we) have, (?:i|we)'ve got,
  that, it, answer
spent: >-
  spent, spends, paid, bought, gave, earns?, was(?! thinking| hoping| looking), shipping is, dépensé, payé, speso,
  gastei, paguei, frete, 送料は
spent_on: on, for, pour, per, em, num, numa
# The sentence tells of a thing for sale, so a bare sum after it may be its price.
came_across: >-
  (?:saw|seen|found|spotted|looked at|eyeing|showed me) (?:an?|this|that|some), (?:vu|repéré|trouvé) une?,
  (?:visto|trovato) un[oa']?, (?:vi|achei|encontrei) uma?
other_after: >-
  (?:an?|per) (?:hour|day|month|week|night|bottle|pair|pop|ticket|lesson|session), new(?=$| and), par mois, al mese,
  por mês, (?:last|a) (?:year|time|christmas|month), (?:for|in|on|of) (?:shipping|postage|delivery), shipping, off,
  discount, l'an dernier, l'année dernière, de (?:livraison|frais|réduction), l'anno scorso, di spedizione,
  (?:no )?ano passado, de frete, (?:くらい|ぐらい|以上)?も?(?:する|します|した|しました|して|だった|でした|かかっ|使っ|使いました),
  の.{1,14}(?:あげた|あげました|贈った|贈りました|もらっ|もらい|持って|買った|買いました)
too_much: >-
  that'?s out, insane, crazy, ridiculous, não dá, too (?:much|expensive|pricey|steep|high|dear),
  out of (?:reach|my|our|the question), can'?t afford, trop cher, hors budget, c'est trop, troppo, fuori budget,
  muito caro, caro demais, 高すぎ, 無理, 手が出
past: >-
  last (?:year|time|christmas|birthday|month|gift|present), previously, used to, usually, normally,
  l'an (?:dernier|passé), l'année (?:dernière|passée), la dernière fois, d'habitude, l'anno scorso, lo scorso \w+,
  l'ultima volta, di solito, ano passado, última vez, 去年, 昨年, 前回, いつもは
now: >-
  this (?:year|time), now, today, (?:was|were) (?:thinking|hoping|looking|planning), cette (?:année|fois), maintenant,
  quest'anno, stavolta, questa volta, ora, adesso, es[st]e ano, des[st]a vez, agora, 今年, 今回
contrast: but, however, mais, ma, però, mas, porém
negation: >-
  not, never, nothing, without, \w+n't, cant, dont, wont, cannot, no(?= (?:way|more|higher|gifts?)), avoid, pas, sans,
  rien, non(?= \w), senza, niente, não, sem, nada
negation_after: ない, ません, 無理, 厳しい, 避け, ように
rejected_after: ではなく, じゃなく, は無理, は厳し
change: >-
  another, extra, additional, add, (?:up|down|it|budget) by, ajoute\w*, rajoute\w*, aggiung\w+, altri,
  mais(?= ?(?:r\$)?$)(?!), あと, プラス
change_after: >-
  more, less(?! than), extra, cheaper, higher, lower, de (?:plus|moins), en (?:plus|moins), in (?:più|meno),
  a (?:mais|menos), 安く, 高く, 追加, 上げ, 下げ

correction:
  en: >-
    hang on, hold on, never mind, change of plan, forget that, no wait, wait, actually, sorry, (?:i )?meant?,
    make (?:it|that), scratch that, on second thoughts?, correction, oops, or rather, instead, let'?s say, no(?=[,.!]),
    nah
  fr: non(?=[,.!]), plutôt, en fait, finalement, pardon, attendez, attends, enfin, disons
  it: anzi, aspetta, scusa, volevo dire, facciamo, ripensandoci
  pt: não(?=[,.!]), aliás, na verdade, quer dizer, ou melhor, pera\w*, espera, pensando bem
  ja: いや, やっぱり?, やはり, 訂正, ではなく, じゃなくて?, 間違え
stretch: >-
  stretch, push, at a pinch, if (?:needed|necessary|need be|it'?s \w+), (?:can|could) go, monter, aller jusqu\w*,
  pousser, à la rigueur, arrivare, spinger\w+, chegar, esticar, estourando, 頑張れば, 最大
total: total\w*, altogether, all together, in all, combined, en tout, in tutto, ao todo, 合計, 合わせて, 全部で, 総額
each: >-
  each, apiece, a head, per (?:person|head), pp, chacun\w*, par (?:personne|tête), a testa, ciascun\w+, a persona,
  ognuno, cada, por (?:pessoa|cabeça), ずつ, [一1]人(?!暮), ひとり(?!暮)
divided: >-
  (?:split|divided|shared) (?:between|among|across) (?:the |my )?\w+ (?:kids|children|gifts|presents),
  for (?:both|all \w+) (?:gifts|presents|kids)
pooling: >-
  each (?:put|giv|pay|throw)\w*, and i, et moi, of us, chip\w* in, pitch\w* in, put\w* in, going in, club\w* together,
  pool\w*, contribut\w+, group gift, we(?:'re| are) (?:all|\w+ people), we (?:can |will )?each, everyone, on est,
  nous sommes, on met, cotis\w+, cagnotte, commun, chacun met, siamo, mettiamo, colletta, somos, vaquinha, rach\w+,
  cada um (?:vai|dá|pode|entra), 人で, 出し合, ずつ, みんなで, 連名, 割り勘
head_count: >-
  we(?:'re| are), group of, team of, on est, on sera, nous sommes, siamo(?: in)?, somos(?: em)?
head_count_after: >-
  of us, (?:people|friends|colleagues|coworkers|siblings) (?:are |is )?(?:chip|pitch|put|going|pool|contrib)\w*, [人名]で
unlimited: >-
  no (?:budget |price |spending )?limit, money is no \w+, any (?:price|budget),
  (?:price|budget|money) (?:doesn'?t matter|is(?:n't| not) (?:an issue|a problem)), unlimited, pas de limite,
  sans limite, peu importe le prix, senza limit[ei], nessun limite, sem limite, 上限は?(?:なし|ない|ありません), いくらでも
cheaper:
  en: >-
    cheaper(?! than), less expensive, less pricey, more affordable, too (?:expensive|pricey|dear|much),
    lower(?: the)? (?:price|budget)s?, costs? less, spend less
  fr: moins ch[eè]re?s?, trop ch[eè]re?s?, plus abordables?, meilleur marché
  it: più economic\w+, meno (?:car|costos)\w+, troppo (?:car|costos)\w+, cost\w+ (?:meno|troppo), spendere meno
  pt: mais barat\w+, mais em conta, menos car\w+, muito car[oa]s?, car[oa]s? demais
  ja: (?:もっと|もう少し|もうちょっと|より)(?:安|手頃|お手頃), 安いの, 安め, 高すぎ
