# What a customer may ask for, besides giving details.
others: >-
  others, other(?! than| day| hand), (?:something|anything|what) else, different, alternatives?, another(?: one|$),
  ^next\W*$, (?:show|see|give|got|any|have)(?: me)?(?: some| a few)? more(?! than| about| afford),
  more (?:ideas|options|gifts|suggestions|like|please), ^more\W*$, none of (?:these|those|them),
  (?:\w+n't|not)(?: \w+)? (?:any of )?(?:these|those|them), new (?:ones|ideas|suggestions), autres?, aucun de ces,
  plus d'(?:idées|options), altr[oie], nessuno di questi, outr[oa]s?, mais (?:opções|ideias|sugestões), ander\w+,
  weitere, noch mehr, mehr (?:ideen|vorschläge), nichts davon, otr[oa]s?, más (?:opciones|ideas), 他の, 他に, ほか[のに], 別の,
  違う, もっと見
cheaper: >-
  cheaper, less (?:expensive|pricey), more affordable, too (?:expensive|pricey|dear|much),
  lower(?: the)? (?:price|budget)s?, (?:costs?|spend) less, (?:moins|trop) ch[eè]re?s?, plus abordables?,
  più economic\w+, (?:meno|troppo) (?:car|costos)\w+, (?:mais|más) barat\w+, mais em conta,
  (?:menos|muito|muy|demasiado) car[oa]s?, car[oa]s? demais, günstiger\w*, billiger\w*, zu teuer,
  (?:もっと|もう少し|もうちょっと|より)(?:安|手頃|お手頃), 安いの, 安め, 高すぎ
again: >-
  (?:first|earlier|previous|original) (?:ones|gifts|ideas), premières idées, prime idee, primeiras ideias, ersten ideen,
  primeras ideas, 最初の候補
another_person: >-
  some(?:one|body) else, (?:another|different|second|next|new) (?:person|recipient), start (?:over|again|afresh),
  new search, quelqu'un d'autre, autre personne, qualcun altro, (?:altra|outra|otra) (?:persona|pessoa),
  jemand(?:en)? ander\w+, andere person, 別の[人方], 他の[人方]
same_budget: >-
  (?:same|même|stesso|mesmo|gleiche[sm]?|selbe[sm]?|mismo) (?:budget|price|amount|orçamento|presupuesto), 同じ予算, 予算は同じ
no_idea: >-
  no (?:idea|clue), (?:\w+n't|dont|not)(?: really| even)? (?:know|sure), dunno, idk, surprise me, you (?:pick|choose),
  aucune idée, sais pas, non (?:lo )?so, nessuna idea, (?:não|nem) sei, não faço ideia, keine (?:ahnung|idee),
  weiß (?:ich |es )?nicht, no (?:lo )?sé(?! l), ni idea, [わ分]か(?:らな|りません), 知らな
thanks: >-
  thanks?(?: you)?, perfect, great, bye, merci, parfait, grazie, obrigad[oa], danke, gracias, ありがとう

# Questions about a gift that is shown.
question: >-
  \?, ^(?:is|are|does|can|will|how|what|which|when|why|where), tell me, (?:more|info\w*|details) (?:about|on),
  dites-moi, dimmi, erzähl\w*, mehr über, cuéntame, 教えて, [すう]か, 詳しく
pick: >-
  (?:i|we)(?:'ll|'d| will| really| do)? (?:like|love|want|take|prefer|choose|buy|go with) (?:the|that|this|number),
  looks? \w+, is (?:nice|good|great|perfect|lovely), j'(?:aime|adore), je prends, me plaît, mi piace, prendo, gostei,
  gefällt mir, ich (?:mag|nehme), me (?:gusta|encanta|quedo), がいい, 気に入, にします
refusal: not, \w+n't, dont, no, without, except, remove, drop, hate, pas, non, não, nicht, ohne, sin, 以外, いらな
# Each key is a place in the list. "low" and "high" go by price.
places:
  1: first, 1st, premi[eè]re?, prim[oa], primeir[oa], erste[nrs]?, primer[oa]?, 最初, (?:number |no\.? ?|#)1, [1一](?:番|つ目)
  2: second, 2nd, deuxième, second[oae], segund[oa], zweite[nrs]?, (?:number |no\.? ?|#)2, [2二](?:番|つ目)
  3: third, 3rd, troisième, terz[oa], terceir[oa], dritte[nrs]?, tercer[oa]?, (?:number |no\.? ?|#)3, [3三](?:番|つ目)
  4: fourth, 4th, quatrième, [qc]uart[oa], vierte[nrs]?, (?:number |no\.? ?|#)4, [4四](?:番|つ目)
  5: fifth, 5th, cinquième, quint[oa], fünfte[nrs]?, (?:number |no\.? ?|#)5, [5五](?:番|つ目)
  0: the last, l[ea] derni[eè]re?, últim[oa], d\w\w letzten?, 最後
  low: cheapest, least expensive, günstigste, billigste
  high: most expensive, dearest, priciest, teuerste

# A condition is taken back by a clause that has a waiver and names the condition.
waiver: >-
  (?<!n't )(?<!not )forget, never ?mind, wrong, take \w+ \w+ (?:off|out|back), take back, ignore, drop, scratch, remove,
  cancel, no longer, any ?more, no (?:\w+ )?(?:deadline|date|minimum|need),
  (?:\w+n't|not|dont|doesnt) (?:\w+ly )?(?:matter|need|have to|care|worry|important|an? \w+), flexible, postponed,
  any (?:date|day|country), oubli\w+, peu importe, plus (?:besoin|de date), pas de date, dimentica, lascia \w+,
  esque[cç]\w+, olvid\w+, n(?:on|ão|o) importa, da igual, ya no, vergiss, vergessen, egal, nicht mehr, muss nicht,
  kein(?:en)? (?:termin|datum), 気にし, なしで, 取り消, いつでも, なくて
no_date: >-
  date, day, deadline, timing, when, arriv\w+, délai, data, scadenza, prazo, datum, \w*termin, wann, fecha, plazo, 日付,
  日にち, 期限, 納期
no_country: country, pays, paese, país, land, 国
no_minimum: minimum, lower limit, minimo, mindest\w+, 下限
no_hurry: >-
  (?:no|not in (?:a|any)) (?:rush|hurry), not urgent, whenever, any ?time, can (?:wait|(?:arrive|come|be) late\w*),
  (?:pas|plus) (?:pressée?|urgent), (?:nessuna|non c'è|senza) fretta, (?:sem|não (?:há|tem|tenho)) pressa, keine eile,
  eilt nicht, hat zeit, (?:sin|no hay|no tengo) prisa, 急[ぎが](?:ません|な|では)
allowed: >-
  (?:is|are) (?:\w+ly )?(?:fine|ok(?:ay)?|allowed), (?:ça )?va bien, vanno bene, pode ser,
  (?:ist|sind) (?:doch )?ok(?:ay)?, están? bien, でもいい
# Words that turn to the next gift, and words that tell two people of one kind apart.
next: >-
  now, also, next, too, as well, another, second, maintenant, aussi, ora, adesso, anche, agora, também, jetzt, auch,
  noch, ahora, también, 次は, 今度は
other_one: other, another, second, autre, altr[oa], outr[oa], anderen?, otr[oa], もう一人の
not_for: >-
  says?, said, thinks?, suggest\w*, told, already, bought, got, gave, getting, dit, dice, disse, diz, sagt, meint,
  schon, ya
