# Cues that open a list of things. After `does` and `had`, only things in the lexicon count.
likes:
  en: >-
    plays, practi[sc]es, lives on, (?:only|always) talks about, restores, breeds, studies, loves?, loving, likes,
    (?:they|both|kids|who|all|also|really|does) like, adores?, enjoys?, prefers?,
    (?:is|'s|s?hes|are|'re|really|very|super|also|got|getting|big|been) into, (?:^|(?<=,\s))into, obsessed w(?:ith|/)?,
    (?:crazy|mad|nuts|passionate) (?:about|for), keen on, fond of, fan of, lover of, interested in,
    interests?(?: are| is| include|:), hobb(?:y|ies)(?: are| is| include|:), collects?, collecting, addicted to,
    hooked on, big on, passion (?:for|is), (?:a )?thing for, can'?t get enough of, lives for, (?:taken|took) up,
    supports
  fr: >-
    joue (?:à|aux?|du|de), pratique, branchée?, aime(?:nt)?, adore(?:nt)?, kiffe, apprécie, préfère, raffole,
    (?:fan|passionnée?s?|fou|folle|dingue|mordue?|amateur|amatrice|férue?) d(?:e|u|es|'), accro (?:à|aux?),
    collectionne, s'intéresse (?:à|aux?), passions?(?: est| c'est| sont| ?:), ne jure que par, à fond dans
  it: >-
    gioca a, suona, pratica, tifa, ama(?:no)?, adora(?:no)?, piac(?:e|ciono), preferisce,
    (?:appassionat[oaie]|amante|fan|tifos[oa]|patit[oa]) d(?:i|el|ella|ei|elle), (?:fissat[oa]) con,
    (?:pazz[oa]|matt[oa]) (?:per|di), colleziona, passione (?:per|è|del|della), hobby(?: è| sono|:)
  pt: >-
    joga, toca, pratica, ama(?:m)?, adora(?:m)?, gosta(?:m)?(?: muito| bastante)?(?: d[eoa]s?)?, curte, prefere,
    (?:fã|amante) d[eoa]s?, (?:apaixonad|louc|doid|fanátic)[oa] por, viciad[oa] em, coleciona,
    torce (?:pro|pelo|para o), hobby(?: é|:)
  de: >-
    liebt, lieben, mag(?! sie| er), mögen, gerne?, spielt, sammelt, interessiert sich für, steht auf, fan von,
    hobbys?(?: ist| sind|:)
  es: >-
    les? (?:gusta|encanta|apasiona|interesa|fascina)n?, ama, adora, prefiere, juega al?, toca, practica, colecciona,
    (?:fan|amante|fanátic[oa]) del?, aficionad[oa] al?
does:
  en: >-
    play, playing, wants?, wanted, would (?:love|like), does, watches, listens? to, goes, (?:how|what) about,
    something (?:for|with|about), maybe, try
  fr: fait d[eu], écoute, veut, rêve d[e']
  it: fa, ascolta, va in, vuole
  pt: faz, ouve, anda de, quer
dislikes:
  en: >-
    no, hates?, dislikes?, detests?, loathes?, can'?t stand, avoid(?:ing)?, except, anything but, other than,
    apart from, without, exclude, skip, forget(?: about)?, allergic to, (?:sick|tired) of,
    (?:do(?:es)?n'?t|do(?:es)? not|won'?t|never|wouldn'?t|no longer|can'?t)(?: \w+ly| even| much)? (?:likes?|wants?|needs?|enjoys?|loves?|wears?|drinks?|eats?|uses?|care (?:for|about)|suggest|show(?: me)?|get (?:him|her|them)),
    (?:not|isn'?t|aren'?t|no longer)(?: \w+ly| that| so| a| an| much| big| huge)* (?:into|fan of|keen on|interested in|fond of|big on),
    already (?:has|have|owns?|got), (?:has|have|owns?|got) (?:way )?(?:enough|too many|plenty of),
    (?:drawer|cupboard|closet|house|shelf) full of, no more(?! than), instead of, rather than,
    nothing (?:with|involving|related to|to do with)
  fr: >-
    pas d(?:e|'), ni, sans, sauf, déteste, évite[rz]?, horreur d(?:e|u|es), marre d(?:e|u|es), allergique (?:à|aux?),
    (?:n'|ne )?(?:aime|veut|veux|supporte|boit|porte|mange) (?:pas|plus|jamais)(?: trop| du tout)?, a déjà,
    pas (?:\w+ )?fan d(?:e|u|es), aucune?
  it: >-
    niente, no, né, senza, tranne, eccetto, odia, detesta, evita(?:re|te)?, basta(?: con)?,
    allergic[oa] a(?:l|i|lla|lle)?,
    non (?:gli |le )?(?:piac(?:e|ciono)|ama|vuole|voglio|sopporta|beve|usa|porta|mangia)(?: più)?, ha già, nessuna?
  pt: >-
    nada d[eoa], sem, nem, exceto, odeia, detesta, evit(?:ar|e), chega de, alérgic[oa] a,
    não (?:gosta(?: muito)?|curte|quer|quero|suporta|bebe|usa|come|precisa|é (?:muito )?fã)(?: mais)?(?: d[eoa]s?)?,
    já tem
  de: kein(?:e[nmrs]?)?, ohne, nicht gerne?, außer, hasst, allergisch gegen, hat (?:schon|bereits|genug), nichts mit
  es: >-
    nada de, sin, ni, excepto, odia, alérgic[oa] al?, ya tiene, no (?:les? (?:gusta|interesa)n?|quier[eo]|bebe|usa|come)
had:
  en: >-
    not(?: another)?, nothing, (?:gave|got|bought|given) (?:him|her|them),
    (?:do(?:es)?n'?t|do(?:es)? not|never)(?: really)?(?: play| do| watch)?
  fr: pas, (?:déjà )?offert, ne (?:joue|fait) (?:pas|plus)
  it: non, (?:già )?regalato
  pt: não, (?:já )?dei, (?<!pelo )(?<!ou )menos(?! de)
  es: no
# Phrases that only look like cues.
idiom: >-
  no (?:idea|clue|rush|wait|problem|worries|limit|budget|way|thanks|matter|one|preference|object|good|luck|time|money|less|higher|kids)s?,
  not sure, (?:i|we)(?:'d| would)? (?:really )?love, in love, no more than, (?:do(?:es)?n'?t|do not) know,
  running (?:out|late|low), book (?:a|an|the), (?:do(?:es)?n'?t|do(?:es)? not) want to (?:go|spend|pay|break|blow),
  pas d'idées?, aucune idée, sans idées?, pas de (?:budget|limite|souci|problème), j'(?:aime|adore), sais pas, au moins,
  nessuna idea, niente idee, senza idee, non so, mi piace, di corsa, sem (?:ideias?|limite|pressa|dinheiro|grana),
  não sei, nem sei, keine (?:ahnung|idee|eile), kein (?:problem|limit), (?:ich )?(?:würde|möchte|hätte) gerne?, ni idea,
  sin (?:ideas?|límite|prisa), no sé, no tengo
ruled_out: >-
  (?<=[a-z] )(?:no|não)$, (?:is|are) (?:out|a no|banned|off the table|boring|overdone),
  feels? (?:like giving up|lazy|impersonal), (?:isn'?t|aren'?t|not) (?:really )?(?:his|her|their) thing,
  last (?:year|time|christmas), c'est non, l'an dernier, l'année dernière, pas son truc, l'anno scorso, non fa per,
  ano passado, nem pensar, (?:mag|will|braucht) (?:sie|er) nicht, letztes jahr, año pasado
instead: >-
  instead(?! of), plutôt(?! que), à la place(?! d), invece(?! d), piuttosto(?! che), na verdade prefere, em vez disso,
  代わりに, やっぱり, stattdessen, lieber, en su lugar, mejor
not_after: {de: "(?:gar |überhaupt )?nicht(?! mehr als| über)"}
negation: nie, nunca, \w+n't, never, neither, jamais, mai
rules_out_alcohol: >-
  (?:barely|hardly|rarely|never|doesn'?t|does not|don'?t|stopped|quit|gave up) drink(?:s|ing)?(?= ?(?:[,.;!]|$|and|so|at all|much|any ?more|or)),
  teetotal\w*, sober, non-?drinker, ne boit (?:pas|plus|jamais)(?! de), astemi[oa], non beve(?= ?(?:[,.;!]|$|e )),
  não bebe(?= ?(?:[,.;!]|$|e )), 下戸, trinkt nicht, no bebe(?= ?(?:[,.;!]|$|y )), abstemi[oa]
rules_out_clothes: >-
  (?:no (?:clue|idea)|n'?t know|not sure)(?: of| about)? (?:what|his|her|their) size, (?:connais|sais) pas sa taille,
  non so la (?:sua )?taglia, não sei o tamanho

# The parts of a list.
and: >-
  [,], /, (?<= )[&n](?= ), and, n?or, plus, as well as, especially, et, ou, surtout, (?<= )[eoy]d?(?= ), und, oder,
  sowie
filler:
  en: >-
    an?, the, his, her, their, any(?: of)?, some, all(?: things| kinds of| sorts of)?,
    anything(?: to do with| with| about)?, everything, more, another, to(?: go| play| watch| do| make)?, going, playing,
    watching, doing, making, listening to, drinking, collecting, really, very, good, great, nice, fancy, also, just,
    mostly, mainly, maybe, probably, both, lots of, loads of, old, new, useless, cheap, um+, hm+, well, oh
  fr: >-
    les?, la, l', une?, des?, du, d', ses, son, sa, bon(?:ne)?s?, beaux?, beaucoup, bien, plutôt, aussi, trop, plein,
    vraiment, tout ce qui (?:est|touche)(?: à| aux?)?, faire, jouer (?:à|aux?), regarder, écouter
  it: >-
    il, lo, la, l', i, gli, le, un[oa]?, di, del(?:la|le)?, dei, buona?, molt[oie], tant[oie], tantissimo, anche, solo,
    troppi, fare, andare (?:in|a), giocare a, guardare, ascoltare
  pt: >-
    os?, as?, uma?, d[eoa]s?, muit[oa]s?, bo[ma], também, só, mais, tudo (?:de|sobre), fazer, jogar, assistir, ver,
    ouvir, tomar, andar de
  de: de[rnm], die, das, eine?[nm]?, ihren?, seinen?, guten?, sehr, auch, viele?, gerne?, alles (?:mit|rund um)
  es: el, l[ao]s?, una?, del?, sus?, much[oa]s?, buena?, también, más, hacer, jugar al?, ver, escuchar, tomar, ir de
# Words that end a list.
stop:
  en: >-
    in, on, at, with, from, a lot, very much, so much, stuff, things, related, type, of all \w+, every, same,
    all (?:day|the time), constantly, nonstop, daily, fans?, lovers?, please, pls, plz, thanks?, again, too, though,
    either, anymore, any more, now, lately, these days, then, instead, this, that, those, these, it, them, him, me, you,
    us, one, ones, for, to, by, so, but, because, since, as, if, when, which, who, what, how, why, where, than, under,
    below, up, around, about, between, over, less, max\w*, budget, ship\w*, deliver\w*, gifts?(?! ?card), presents?,
    something, nothing, much, last, next, ideas?, cheaper, expensive, pricey, sure, yes, yeah, ok(?:ay)?, hi, hello,
    hey, dunno, idk, help, whatever, birthday, christmas, turn(?:s|ing), aged?, ideally, roughly, actually, sorry, wait,
    my, our, lives?, spend\w*, price, dollars?, bucks, euros?, pounds, quid, twenty, thirty, forty, fifty, sixty,
    hundred, like
  fr: >-
    en, avec, dans, sur, inutiles?, à la folie, le (?:week-end|dimanche), svp, stp, s'il, merci, pour, mais, donc, car,
    parce, qui, que, qu', quand, si, ça, ce, cette, budget, entre, moins, plus, max\w*, jusqu\w*, environ, autour,
    livr(?:aison|er|é), cadeaux?, idées?, ch[eè]re?s?, rien, oui, non, bonjour, encore, depuis, mon, ma, euros?, pitié,
    alors, (?:diz|vingt|trent|quarant|cinquant|cent)aine
  it: >-
    in, con, nel(?:la)?, su[il]?, anni, da, inutil[ei], per, grazie, ma, però, quindi, perché, che, quando, se, budget,
    tra, fra, dai, sui, meno, più, massimo, max, fino, entro, sotto, circa, spedizione, consegna, regal[oi], idee?,
    car[oa], sì, ciao, qualcosa, nulla, mio, mia, euro, spes[ao], allora, (?:dec|vent|trent|quarant|cinquant)ina
  pt: >-
    em, com, n[oa]s?, demais, inúte(?:l|is), por, pra, para, obrigad[oa], mas, porque, pois, que, quando, se, orçamento,
    entre, até, máximo, uns, cerca, entrega, frete, presentes?, ideias?, car[oa], barat[oa], sim, oi, olá, algo, nada,
    meu, minha, reais, isso, então, gastar
  de: >-
    i[nm], mit, am, auf, über alles, sehr, viel, bitte, danke, für, aber, weil, bis, unter, um, zwischen, etwa, ca,
    max\w*, höchstens, budget, geschenke?, ideen?, etwas, nicht, gar, mehr, euro, meine?n?, ja, nein, hallo, zu[mr]?,
    liefer\w+, davon, diese\w*
  es: >-
    en, con, por, para, gracias, pero, porque, que, presupuesto, entre, hasta, máximo, unos, menos, envío, regalos?,
    ideas?, car[oa], barat[oa], sí, hola, algo, nada, mi, euros?, gastar, est[oae]s?
# Words that show a new clause has begun.
verb:
  en: >-
    i, we, he, she, they, s?hes, im, is, are, was, were, has, have, had, can, could, would, will, should, must, needs?,
    barely, hardly, always, never, works, spends, keeps, lives, owns, gets, says, thinks, drinks
  fr: je, j', il, elle, on, nous, ils, est, sont, c'est, a, ont, va, peux, habite, passe
  it: io, lui, lei, sono, ha, ho, abbiamo, posso, vorrei, cerco, vive, abita, compie, passa
  pt: eu, ele, ela, são, tem, tenho, posso, quero, vive, mora, vai, está, tá, passa
  de: ich, wir, er, sie, es, ist, sind, hat, habe, kann, wird, wohnt, geht, trinkt, macht
  es: yo, ella, es, son, tiene, tengo, puedo, quiero, vive, está, cumple, le

japanese_verbs:
  likes: 大?好き, 大好物, 好物, [はハ][まマ][っりる], 夢中, 目がな, 集めて, 凝って, 興味[がも]あ, の大?ファン, が趣味, 欲しがって, 推し
  dislikes: >-
    好き(?:じゃ|では)(?:な|あり), 大?嫌い, 苦手, 以外, いらな, 要らな, いりません, 不要, ng, 避け, やめ, ダメ, だめ, 除いて, 除く, なしで, 無しで, 抜きで, アレルギー,
    興味[がは]?(?:な|ありません), あげた(?:の|から|ばかり|し|こと), あげました, 贈った, 贈りました, 持って(?:い?る|います), 飲[まめ](?:な|せん), 飲[みめ]ません, 使わな
japanese_adverb: とても, すごく, あまり, 一番, 特に, 最近, もう, すでに, 既に, たくさん, 去年, 昨年, 前回, 前に, 全く, 絶対, 本当に, できれば, 、
japanese_hobby: 趣味は, 好きなものは, 好きなのは
japanese_ending: (?:とか|など)?(?:です|かな|ですね|かも)?
japanese_not_things: >-
  [こそあど]れ, わか, 分か, 特, なん, 予算, 円, 歳, 誕生日, プレゼント, 最近, 去年, 今年, 本人, 彼, 私, 何, 趣味, 高, 安, 値段
