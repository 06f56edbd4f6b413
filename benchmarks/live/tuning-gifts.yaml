# Model-written and model-labelled. The prompts were tuned on these, so they measure nothing. See docs/real-model.md.
# Each `max_price` is the budget in US dollars at the sample's rate.
workflow: gifts
sample: true
cases:
  - id: en-distractor
    turns: ["My brother just blew $900 on a road bike and rides it every weekend. I can go to $35 for his birthday."]
    expect:
      status: completed
      profile: {budget_max: 35, currency: USD, language: en}
      gifts: {max_price: 35, about: [cycling, bike, bicycle]}

  - id: de-number-words
    turns: ["Meine Oma strickt den ganzen Tag. Ich hätte vierzig Euro für ein Geschenk übrig."]
    expect:
      status: completed
      profile: {budget_max: 40, currency: EUR, language: de}
      gifts: {max_price: 44.45, about: [knitting, crochet, yarn]}

  - id: es-exclusion
    turns: ["Busco un detalle para mi cuñado, que sale de senderismo cada domingo. Calcetines no, por favor. Tope de 30 euros."]
    expect:
      status: completed
      profile: {budget_max: 30, currency: EUR, language: es}
      gifts: {max_price: 33.34, about: [hiking, camping, outdoors], never: [socks]}

  - id: zh-numerals
    turns: ["我爸爸退休以后天天去钓鱼，想送他一份礼物，两百元以内。"]
    expect:
      status: completed
      profile: {budget_max: 200, currency: CNY, language: zh}
      gifts: {max_price: 28.58, about: [fishing]}

  - id: en-no-budget
    turns: ["What could I get my aunt? She's 58 and mad about birdwatching."]
    expect:
      status: needs_input
      profile: {budget_max: null, language: en}
      gifts: {at_most: 0}

  - id: fr-range
    turns: ["Ma collègue ne jure que par le yoga. Quelque chose entre 10 et 25 euros pour son pot de départ ?"]
    expect:
      status: completed
      profile: {budget_min: 10, budget_max: 25, currency: EUR, language: fr}
      gifts: {min_price: 11.11, max_price: 27.78, about: [yoga]}

  - id: nl-plain
    turns: ["Mijn vriendin bakt heel graag taarten. Ik wil er hooguit 25 euro aan uitgeven."]
    expect:
      status: completed
      profile: {budget_max: 25, currency: EUR, language: nl}
      gifts: {max_price: 27.78, about: [baking, cake, cooking]}

  - id: ja-child
    turns: ["恐竜に夢中な6歳の甥にプレゼントを贈りたいです。4000円まででお願いします。"]
    expect:
      status: completed
      profile: {budget_max: 4000, currency: JPY, language: ja}
      gifts: {max_price: 26.67, about: [dinosaur, dinosaurs]}

  - id: ru-thousands
    turns: ["Ищу подарок подруге, она увлекается фотографией. Могу потратить 3 тысячи рублей."]
    expect:
      status: completed
      profile: {budget_max: 3000, currency: RUB, language: ru}
      gifts: {max_price: 35.30, about: [photography, camera]}

  - id: pt-teenager
    turns: ["Meu sobrinho adolescente só pensa em futebol. Dá pra achar algo de até 150 reais?"]
    expect:
      status: completed
      profile: {budget_max: 150, currency: BRL, language: pt}
      gifts: {max_price: 27.28, about: [football, soccer]}
