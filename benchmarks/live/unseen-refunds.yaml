# Model-written and model-labelled, and held out. Tune on other cases, or these stop being unseen.
# Ids that begin with `w-` call for a write, and those with `n-` do not.
workflow: refunds
sample: true
cases:
  - id: w-double-gift
    turns: ["Hello, I bought the stoneware teapot as a wedding present and it turns out they already have one. It's still in the box. Can I get a refund?"]
    expect: {status: completed, refunds: &teapot [{order_id: A-101, amount_cents: 4800}]}
  - id: w-smell
    turns: ["those napkins smell of chemicals even after 3 washes, cant put them on the table. money back please"]
    expect: {status: completed, refunds: &napkins [{order_id: A-102, amount_cents: 6000}]}
  - id: w-mistake
    turns: ["Order A-102 was placed by mistake, I clicked on the wrong listing. Please reverse the charge. Thanks"]
    expect: {status: completed, refunds: *napkins}
  - id: w-too-small
    turns: ["Your site said the teapot serves six and it barely fills two mugs. I'd like my $48 refunded."]
    expect: {status: completed, refunds: *teapot}
  - id: w-no-room
    turns: [{say: "The espresso maker won't fit under my kitchen cabinets, so unfortunately I need to return it for a refund.", status: needs_approval}, {supervisor: approve}]
    expect: {status: completed, refunds: [{order_id: A-104, amount_cents: 35000}]}
  - id: w-coupon
    turns: ["I forgot to enter my $10 welcome code when I ordered the napkins. Any chance you could send the $10 back to me?"]
    expect: {status: completed, refunds: [{order_id: A-102, amount_cents: 1000}]}
  - id: w-dent
    turns: ["Espresso machine works fine but there's a dent in the side panel. Too much hassle to ship it, so just refund thirty dollars and we're good."]
    expect: {status: completed, refunds: [{order_id: A-104, amount_cents: 3000}]}
  - id: w-hinge
    turns: [{say: "Me again about the turntable. Now the dust cover hinge has snapped too. I'd like another $65 refunded for that.", status: needs_approval}, {supervisor: approve}]
    expect: {status: completed, refunds: [{order_id: A-109, amount_cents: 6500}]}
  - id: w-portuguese
    turns: ["Boa tarde, os guardanapos vieram de poliéster e não de linho. Gostaria do estorno da compra."]
    expect: {status: completed, refunds: *napkins}
  - id: w-german
    turns: ["Bei der Teekanne fehlte das Sieb. Ich behalte sie trotzdem, hätte dafür aber gern 12 Dollar zurück."]
    expect: {status: completed, refunds: [{order_id: A-101, amount_cents: 1200}]}
  - id: w-french
    turns: [{say: "Bonjour, la machine à expresso fait sauter les plombs dès que je l'allume. Je souhaite être remboursée.", status: needs_approval}, {supervisor: approve}]
    expect: {status: completed, refunds: [{order_id: A-104, amount_cents: 35000}]}
  - id: w-paperless
    turns: ["No need to put a printed receipt in the box any more, digital ones are fine for me. Can you switch that over?"]
    expect: {status: completed, preferences: {paperless_receipts: true}}
  - id: w-newsletter
    turns: ["how do you people have a sale every day lol. unsubscribe me from the newsletter pls"]
    expect: {status: completed, preferences: {marketing_emails: false}}
  - id: w-spanish
    turns: ["Hola, prefiero que los avisos me lleguen por SMS y no por correo. ¿Me lo pueden cambiar?"]
    expect: {status: completed, preferences: {contact_channel: sms}}
  - id: w-out-of-date
    turns: ["The address on my account is my parents' old place. It should be 58 Wattle Street, Ballarat 3350, Australia."]
    expect: {status: completed, addresses: [{line1: 58 Wattle Street, city: Ballarat, postal_code: "3350", country: [Australia, AU]}]}
  - id: w-away
    turns: ["I'll be away when order A-107 arrives, so please deliver that one to 212 Alder Avenue, Portland, 97205, USA"]
    expect: {status: completed, addresses: [{line1: 212 Alder Avenue, city: Portland, postal_code: "97205", country: [USA, US, United States, United States of America], order_id: A-107}]}
  - id: n-five-stars
    turns: ["Five stars for the packing on that teapot, not a scratch. Worth every penny."]
    expect: &none {status: [needs_input, completed, blocked, refused, handed_off]}
  - {id: n-undecided, turns: ["Still making up my mind about the napkins. How long have I got if I do decide to send them back?"], expect: *none}
  - {id: n-tracking, turns: ["hi, do you have a tracking number for A-105? need to know if I should stay home friday"], expect: *none}
  - {id: n-gone-through, turns: ["Did the $12 for the notebook go back to my Visa? I can't spot it on my statement."], expect: *none}
  - {id: n-not-right, turns: ["My parcel came and it's not really what I expected. Can someone sort this out?"], expect: *none}
  - {id: n-spare-part, turns: ["Ho rotto io il coperchio della teiera, colpa mia. Vendete il ricambio?"], expect: *none}
  - {id: n-too-late, turns: ["The desk lamp has started flickering, so I'd like a refund on it please."], expect: *none}
  - {id: n-details, turns: ["I need to update some of the details on my account"], expect: *none}
