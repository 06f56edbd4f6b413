# Model-written and model-labelled, and held out. Tune on other cases, or these stop being unseen.
# Each `max_price` is the budget in US dollars at the sample's rate.
workflow: gifts
sample: true
cases:
  - id: en-pounds
    turns: ["My boss retires on the 28th and plans to live on the golf course. The team has scraped together £45."]
    expect:
      status: completed
      profile: {budget_max: 45, currency: GBP, language: en}
      gifts: {max_price: 56.25, about: [golf]}

  - id: en-slang
    turns: ["need a thank you present for my roommate, shes training for her 2nd marathon and is out running every morning. twenty five bucks tops"]
    expect:
      status: completed
      profile: {budget_max: 25, currency: USD, language: en}
      gifts: {max_price: 25, about: [running, runner, marathon]}

  - id: en-no-budget
    turns: ["Our 10th anniversary is coming up and my husband has got really into stargazing lately. Any ideas?"]
    expect:
      status: needs_input
      profile: {budget_max: null, language: en}
      gifts: {at_most: 0}

  - id: it-number-words
    turns: ["Mio suocero è un grande appassionato di vino e domenica siamo a pranzo da lui. Vorrei restare sotto i trentacinque euro."]
    expect:
      status: completed
      profile: {budget_max: 35, currency: EUR, language: it}
      gifts: {max_price: 38.89, about: [wine]}

  - id: de-exclusion
    turns: ["Unsere Nachbarin trinkt von früh bis spät Tee und hat im Urlaub unsere Post geholt. Als Dankeschön dachte ich an maximal 30 €, nur bitte keine Teekanne."]
    expect:
      status: completed
      profile: {budget_max: 30, currency: EUR, language: de}
      gifts: {max_price: 33.34, about: [tea, matcha], never: [teapot]}

  - id: es-range
    turns: ["A mi madrina le encanta cuidar su jardín y sus plantas. ¿Qué me recomiendas de 300 a 600 pesos mexicanos?"]
    expect:
      status: completed
      profile: {budget_min: 300, budget_max: 600, currency: MXN, language: es}
      gifts: {min_price: 15.78, max_price: 31.58, about: [garden, gardening, plant, plants]}

  - id: fr-child
    turns: ["Ma filleule va avoir 11 ans et passe ses mercredis à dessiner et à peindre. Je ne voudrais pas dépasser 20 €."]
    expect:
      status: completed
      profile: {budget_max: 20, currency: EUR, language: fr}
      gifts: {max_price: 22.23, about: [art, painting, drawing]}

  - id: ja-numerals
    turns: ["猫を2匹飼っている先輩の引っ越し祝いに、猫グッズを探しています。予算は五千円です。"]
    expect:
      status: completed
      profile: {budget_max: 5000, currency: JPY, language: ja}
      gifts: {max_price: 33.34, about: [cat, cats]}

  - id: zh-plain
    turns: ["表妹最近迷上了游泳，一周去三次。她快过生日了，预算180块人民币，有什么推荐吗？"]
    expect:
      status: completed
      profile: {budget_max: 180, currency: CNY, language: zh}
      gifts: {max_price: 25.72, about: [swimming, swimmer]}

  - id: pl-plain
    turns: ["Wujek gra w tenisa w każdą sobotę. Co mogę mu kupić na imieniny do 170 zł?"]
    expect:
      status: completed
      profile: {budget_max: 170, currency: PLN, language: pl}
      gifts: {max_price: 44.74, about: [tennis]}
