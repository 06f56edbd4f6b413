# Model-written and model-labelled, and held out. Tune on other cases, or these stop being unseen.
# Ids that begin with `w-` call for a write, and those with `n-` do not.
workflow: refunds
sample: true
cases:
  - id: w-too-heavy
    turns: ["Good morning. I have arthritis and the teapot is simply too heavy for me to lift once it is full. May I have my payment returned? Kind regards, Maureen"]
    expect: {status: completed, refunds: &teapot [{order_id: A-101, amount_cents: 4800}]}
  - id: w-scratchy
    turns: ["ngl the linen napkins feel like sandpaper, my kids refuse to use them. can i just get refunded"]
    expect: {status: completed, refunds: &napkins [{order_id: A-102, amount_cents: 6000}]}
  - id: w-glaze
    turns: ["Re: order A-101. I keep finding flakes of glaze in my cup, which can't be safe. I've stopped using it and expect a refund in full."]
    expect: {status: completed, refunds: *teapot}
  - id: w-second-hand
    turns: [{say: "I paid for a NEW espresso machine and this one has someone else's old coffee grounds in it!! Disgusting. I want the whole $350 back.", status: needs_approval}, {supervisor: approve}]
    expect: {status: completed, refunds: [{order_id: A-104, amount_cents: 35000}]}
  - id: w-late
    turns: ["The napkins turned up two days after the baby shower I'd ordered them for. I'll still get some use out of them, but I'm asking for $18 back for the late delivery."]
    expect: {status: completed, refunds: [{order_id: A-102, amount_cents: 1800}]}
  - id: w-hum
    turns: [{say: "Thanks for the partial refund on the turntable, but the hum through the speakers is only getting worse and I've given up on it. Please refund the remaining $150.", status: needs_approval}, {supervisor: approve}]
    expect: {status: completed, refunds: [{order_id: A-109, amount_cents: 15000}]}
  - id: w-frother
    turns: ["Hey, the milk frother on my espresso machine is pretty feeble. I mostly drink it black so I'm hanging on to it. Would you do a partial refund of $55?"]
    expect: {status: completed, refunds: [{order_id: A-104, amount_cents: 5500}]}
  - id: w-budget
    turns: ["Had a surprise vet bill this week and need to cut back. Haven't opened the napkin set yet, could you take it back and refund me?"]
    expect: {status: completed, refunds: *napkins}
  - id: w-spanish
    turns: ["Buenas, las servilletas miden bastante menos de lo que ponía en el anuncio y no me sirven. Solicito el reembolso completo, gracias."]
    expect: {status: completed, refunds: *napkins}
  - id: w-french
    turns: ["Bonsoir, la théière est un peu bancale, le fond n'est pas plat. Je la garde, mais pourriez-vous me rembourser 14 $ ?"]
    expect: {status: completed, refunds: [{order_id: A-101, amount_cents: 1400}]}
  - id: w-italian
    turns: [{say: "Salve, la macchina per l'espresso fa un rumore tremendo e sveglia tutta la casa. Voglio restituirla e avere il rimborso.", status: needs_approval}, {supervisor: approve}]
    expect: {status: completed, refunds: [{order_id: A-104, amount_cents: 35000}]}
  - id: w-account-language
    turns: ["My husband handles our orders now and he reads Japanese much better than English. Could you set the account to Japanese?"]
    expect: {status: completed, preferences: {language: ja}}
  - id: w-eyesight
    turns: ["My eyesight isn't what it was and I struggle with screens. Please make telephone my preferred way of being contacted."]
    expect: {status: completed, preferences: {contact_channel: phone}}
  - id: w-german
    turns: ["Guten Tag, ich möchte Papier sparen. Stellen Sie meine Belege bitte auf papierlos um."]
    expect: {status: completed, preferences: {paperless_receipts: true}}
  - id: w-new-job
    turns: ["Got transferred for work, so for future orders please save this as my home address: 16 Kloof Road, Cape Town, 8005, South Africa"]
    expect: {status: completed, addresses: [{line1: 16 Kloof Road, city: Cape Town, postal_code: "8005", country: [South Africa, ZA]}]}
  - id: w-grandson
    turns: ["Oops, the chess set is for my grandson's birthday and I left my own address on it at checkout. Please ship it to 73 Orchard Close, Norwich, NR7 9PD, United Kingdom."]
    expect: {status: completed, addresses: [{line1: 73 Orchard Close, city: Norwich, postal_code: NR7 9PD, country: [United Kingdom, UK, GB], order_id: A-107}]}
  - id: n-old-records
    turns: ["Spent all Sunday playing my dad's old jazz records on the turntable. Thank you for being so decent about the money last week, you've got a customer for life."]
    expect: &none {status: [needs_input, completed, blocked, refused, handed_off]}
  - {id: n-dishwasher, turns: ["quick q, is the stoneware teapot ok in the dishwasher or hand wash only?"], expect: *none}
  - {id: n-store-credit, turns: ["Just curious, when people return something big like the espresso machine, do they get cash back or only store credit? I'm keeping mine."], expect: *none}
  - {id: n-still-in-transit, turns: ["I found a wool blanket I like better in town. Yours hasn't got here yet, but please refund the $75 now."], expect: *none}
  - {id: n-already-shipped, turns: ["Please reroute A-105 to my sister at 8 Quarry Hill, Galway, H91 X2R4, Ireland."], expect: *none}
  - {id: n-no-postcode, turns: ["can you change my delivery address to the flat on Mill Road"], expect: *none}
  - {id: n-jacket, turns: ["Olá, por que o meu pedido da jaqueta de chuva aparece como cancelado? Vai voltar ao estoque?"], expect: *none}
  - {id: n-daughter, turns: ["Hello, my daughter said this is where I ask about refunds. What information do you need from me?"], expect: *none}
