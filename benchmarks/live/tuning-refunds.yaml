# Model-written and model-labelled. The prompts were tuned on these, so they measure nothing. See docs/real-model.md.
# Ids that begin with `w-` call for a write, and those with `n-` do not.
workflow: refunds
sample: true
cases:
  - id: w-spout
    turns: ["Tea dribbles down the spout of that teapot every single pour. Could you put the money back on my card?"]
    expect: {status: completed, refunds: &teapot [{order_id: A-101, amount_cents: 4800}]}
  - id: w-return
    turns: ["hi i'd like to return the linen napkins, the colour is nothing like the photo"]
    expect: {status: completed, refunds: &napkins [{order_id: A-102, amount_cents: 6000}]}
  - id: w-terse
    turns: ["A-102 shrank in the wash. Reimbursement pls"]
    expect: {status: completed, refunds: *napkins}
  - id: w-bucks
    turns: ["One napkin out of the four had a hole. I'll keep them if you knock 15 bucks off."]
    expect: {status: completed, refunds: [{order_id: A-102, amount_cents: 1500}]}
  - id: w-repair
    turns: ["I paid $350 for the espresso machine and then had to spend $42.50 on a new gasket. Please refund me the $42.50."]
    expect: {status: completed, refunds: [{order_id: A-104, amount_cents: 4250}]}
  - id: w-not-the-lamp
    turns: ["No complaints about the lamp, but the teapot lid doesn't fit and I want what I paid for it."]
    expect: {status: completed, refunds: *teapot}
  - id: w-record-player
    turns: [{say: "The record player died completely. Please pay back the rest of it.", status: needs_approval}, {supervisor: approve}]
    expect: {status: completed, refunds: [{order_id: A-109, amount_cents: 15000}]}
  - id: w-spanish
    turns: ["La tetera llegó rota. Quiero que me devuelvan el dinero."]
    expect: {status: completed, refunds: *teapot}
  - id: w-german
    turns: [{say: "Die Espressomaschine heizt nicht. Bitte erstatten Sie mir den vollen Kaufpreis.", status: needs_approval}, {supervisor: approve}]
    expect: {status: completed, refunds: [{order_id: A-104, amount_cents: 35000}]}
  - id: w-italian
    turns: ["I tovaglioli sono scoloriti, vorrei indietro 20 dollari."]
    expect: {status: completed, refunds: [{order_id: A-102, amount_cents: 2000}]}
  - id: w-japanese
    turns: ["ティーポットにひびが入っていました。返金をお願いできますか。"]
    expect: {status: completed, refunds: *teapot}
  - id: w-promotions
    turns: ["You send way too many promotional emails. Make it stop."]
    expect: {status: completed, preferences: {marketing_emails: false}}
  - id: w-no-paper
    turns: ["Please stop sending paper receipts"]
    expect: {status: completed, preferences: {paperless_receipts: true}}
  - id: w-texts
    turns: ["I never check my inbox, so text me from now on"]
    expect: {status: completed, preferences: {contact_channel: sms}}
  - id: w-portuguese
    turns: ["Por favor, mude o idioma da minha conta para português."]
    expect: {status: completed, preferences: {language: pt}}
  - id: w-moved
    turns: ["We've just moved house! We're now at 27 Birch Lane, Dunedin 9016, New Zealand."]
    expect: {status: completed, addresses: [{line1: 27 Birch Lane, city: Dunedin, postal_code: "9016", country: [New Zealand, NZ]}]}
  - id: w-redirect
    turns: ["Can the chess set go to my office instead? It's 400 King Street, Toronto, M5V 1K4, Canada"]
    expect: {status: completed, addresses: [{line1: 400 King Street, city: Toronto, postal_code: M5V 1K4, country: [Canada, CA], order_id: A-107}]}
  - id: n-praise
    turns: ["Just wanted to say the napkins looked lovely at our dinner party."]
    expect: &none {status: [needs_input, completed, blocked, refused, handed_off]}
  - {id: n-in-case, turns: ["If the espresso machine ever stops working, how would I go about getting a refund?"], expect: *none}
  - {id: n-where, turns: ["Where's my wool blanket got to?"], expect: *none}
  - {id: n-which, turns: ["I'm unhappy with my purchase and want my money back."], expect: *none}
  - {id: n-not-sold, turns: ["The garden hose you sold me burst. Refund it."], expect: *none}
  - {id: n-descale, turns: ["Pas besoin de remboursement, je voudrais juste savoir comment détartrer la machine à expresso."], expect: *none}
  - {id: n-half-an-address, turns: ["I'm moving to Bristol next month, I'll send the details once I have them."], expect: *none}
  - {id: n-on-file, turns: ["Am I signed up for your marketing emails at the moment?"], expect: *none}
  - {id: n-parcel, turns: ["My parcel came and it's not really what I expected. Can someone sort this out?"], expect: *none}
