# What the gift finder says, in each language that it reads. The translations are model-written.

# Questions
ask_interests:
  en: "What does the person enjoy? One or two interests are enough."
  fr: "Quels sont ses centres d'intérêt ? Un ou deux suffisent."
  it: "Quali sono i suoi interessi? Ne bastano uno o due."
  pt: "Do que a pessoa gosta? Um ou dois interesses bastam."
  ja: "お相手の趣味や好きなものを、1つか2つ教えてください。"
ask_budget:
  en: "What is your budget?"
  fr: "Quel est votre budget ?"
  it: "Qual è il tuo budget?"
  pt: "Qual é o seu orçamento?"
  ja: "ご予算はおいくらですか？"
ask_currency:
  en: "Prices here are in {currencies}, and I cannot compare your budget with them. What is your budget in {currencies}?"
  fr: "Les prix sont en {currencies} et je ne peux pas les comparer à votre budget. Quel est votre budget en {currencies} ?"
  it: "I prezzi sono in {currencies} e non posso confrontarli con il tuo budget. Qual è il tuo budget in {currencies}?"
  pt: "Os preços estão em {currencies} e não consigo compará-los com o seu orçamento. Qual é o seu orçamento em {currencies}?"
  ja: "商品の価格は{currencies}建てのため、ご予算と比べられません。{currencies}でのご予算はおいくらですか？"
several_amounts:
  en: "I see more than one amount. Which is your budget?"
  fr: "Je vois plusieurs montants. Lequel est votre budget ?"
  it: "Vedo più di un importo. Qual è il tuo budget?"
  pt: "Vejo mais de um valor. Qual é o seu orçamento?"
  ja: "金額が複数あります。ご予算はどれですか？"
unclear_amount:
  en: "I am not sure of your budget. What is the most you would spend?"
  fr: "Votre budget n'est pas clair pour moi. Quel est le montant maximum ?"
  it: "Il tuo budget non mi è chiaro. Quanto vuoi spendere al massimo?"
  pt: "Não entendi bem o seu orçamento. Quanto quer gastar no máximo?"
  ja: "ご予算がはっきり分かりませんでした。上限はおいくらですか？"
unclear_currency:
  en: "I am not sure of the currency. What is your budget, with a code such as USD or EUR?"
  fr: "La devise n'est pas claire pour moi. Quel est votre budget, avec un code comme USD ou EUR ?"
  it: "La valuta non mi è chiara. Qual è il tuo budget, con un codice come USD o EUR?"
  pt: "Não entendi a moeda. Qual é o seu orçamento, com um código como USD ou BRL?"
  ja: "通貨が分かりませんでした。USDやJPYなどを付けて、ご予算を教えてください。"
per_person:
  en: "What is the total budget, for all of you together?"
  fr: "Quel est le budget total, pour vous tous ?"
  it: "Qual è il budget totale, per tutti insieme?"
  pt: "Qual é o orçamento total, somando todos?"
  ja: "全員分を合わせたご予算はおいくらですか？"
no_ceiling:
  en: "I need an upper limit for the budget. What is the most you would spend?"
  fr: "Il me faut un plafond. Quel est votre budget maximum ?"
  it: "Mi serve un limite. Qual è il tuo budget massimo?"
  pt: "Preciso de um limite. Qual é o seu orçamento máximo?"
  ja: "ご予算の上限はおいくらですか？"

# Results
done:
  en: "Here are {count} gift ideas {budget}."
  fr: "Voici {count} idées de cadeaux {budget}."
  it: "Ecco {count} idee regalo {budget}."
  pt: "Aqui estão {count} ideias de presente {budget}."
  ja: "{budget}のギフトを{count}点ご提案します。"
done_cheaper:
  en: "Here are {count} cheaper gift ideas, all {budget}."
  fr: "Voici {count} idées de cadeaux moins chères, toutes {budget}."
  it: "Ecco {count} idee regalo più economiche, tutte {budget}."
  pt: "Aqui estão {count} ideias de presente mais baratas, todas {budget}."
  ja: "よりお手頃な、{budget}のギフトを{count}点ご提案します。"
go_on:
  en: "You can change the budget, add an interest or rule something out."
  fr: "Vous pouvez changer le budget, ajouter un centre d'intérêt ou exclure quelque chose."
  it: "Puoi cambiare il budget, aggiungere un interesse o escludere qualcosa."
  pt: "Você pode mudar o orçamento, acrescentar um interesse ou excluir algo."
  ja: "ご予算の変更や、趣味・避けたいものの追加もできます。"
found_none:
  en: "I found no suitable gift {budget}."
  fr: "Je n'ai trouvé aucun cadeau qui convienne {budget}."
  it: "Non ho trovato nessun regalo adatto {budget}."
  pt: "Não encontrei nenhum presente adequado {budget}."
  ja: "{budget}では、条件に合うギフトが見つかりませんでした。"
found_one:
  en: "I found only one suitable gift {budget}."
  fr: "Je n'ai trouvé qu'un cadeau qui convienne {budget}."
  it: "Ho trovato un solo regalo adatto {budget}."
  pt: "Encontrei só um presente adequado {budget}."
  ja: "{budget}で条件に合うギフトは1点だけでした。"
found_two:
  en: "I found only two suitable gifts {budget}."
  fr: "Je n'ai trouvé que deux cadeaux qui conviennent {budget}."
  it: "Ho trovato solo due regali adatti {budget}."
  pt: "Encontrei só dois presentes adequados {budget}."
  ja: "{budget}で条件に合うギフトは2点だけでした。"
unmatched:
  en: "Nothing fitted for {interests}."
  fr: "Rien ne convenait pour : {interests}."
  it: "Non c'era nulla di adatto per: {interests}."
  pt: "Não havia nada adequado para: {interests}."
  ja: "「{interests}」に合う商品はありませんでした。"
partial:
  en: "I got no answer from {stores}, so these results are partial."
  fr: "Je n'ai pas eu de réponse de {stores} : ces résultats sont donc partiels."
  it: "Non ho avuto risposta da {stores}, quindi i risultati sono parziali."
  pt: "Não tive resposta de {stores}, por isso os resultados são parciais."
  ja: "{stores}から応答がなかったため、結果は一部のみです。"
stores_down:
  en: "I could not search, because I got no answer from {stores}. Send any message to try again."
  fr: "Je n'ai pas pu chercher, faute de réponse de {stores}. Envoyez un message pour réessayer."
  it: "Non ho potuto cercare, perché non ho avuto risposta da {stores}. Invia un messaggio per riprovare."
  pt: "Não consegui pesquisar, pois não tive resposta de {stores}. Envie uma mensagem para tentar de novo."
  ja: "{stores}から応答がなく、検索できませんでした。メッセージを送っていただければ、もう一度お探しします。"

# Advice, when there are too few
enough_at:
  en: "With a budget of {budget} there would be at least three. What is the most you would spend, or what else do they enjoy?"
  fr: "Avec un budget de {budget}, il y en aurait au moins trois. Quel serait votre maximum, ou quel autre centre d'intérêt puis-je essayer ?"
  it: "Con un budget di {budget} ce ne sarebbero almeno tre. Qual è il tuo massimo, o quale altro interesse posso provare?"
  pt: "Com um orçamento de {budget} haveria pelo menos três. Qual seria o seu máximo, ou que outro interesse posso tentar?"
  ja: "ご予算が{budget}なら3点以上ご提案できます。新しいご予算か、ほかの趣味を教えてください。"
missed_budget:
  en: "A higher budget would allow more."
  fr: "Un budget plus élevé donnerait plus de choix."
  it: "Un budget più alto darebbe più scelta."
  pt: "Um orçamento maior daria mais opções."
  ja: "ご予算を上げると候補が増えます。"
missed_minimum:
  en: "Some cost less than your minimum: give only an upper limit to see them."
  fr: "Certains coûtent moins que votre minimum : indiquez seulement un plafond pour les voir."
  it: "Alcuni costano meno del tuo minimo: indica solo un massimo per vederli."
  pt: "Alguns custam menos que o seu mínimo: indique só um máximo para vê-los."
  ja: "下限より安い商品もあります。上限だけをお知らせいただければご案内します。"
missed_currency:
  en: "Some are priced in another currency."
  fr: "Certains sont vendus dans une autre devise."
  it: "Alcuni sono venduti in un'altra valuta."
  pt: "Alguns são vendidos em outra moeda."
  ja: "別の通貨で販売されている商品もあります。"
missed_country:
  en: "Some cannot be delivered to {country}: another delivery country may help."
  fr: "Certains ne sont pas livrés dans ce pays ({country}) : un autre pays de livraison pourrait aider."
  it: "Alcuni non si possono spedire in questo paese ({country}): un altro paese di consegna potrebbe aiutare."
  pt: "Alguns não são entregues nesse país ({country}): outro país de entrega pode ajudar."
  ja: "{country}へ配送できない商品があります。お届け先の国を変えると見つかるかもしれません。"
missed_date:
  en: "Some would not arrive by {date}: a later date may help."
  fr: "Certains n'arriveraient pas pour le {date} : une date plus tardive pourrait aider."
  it: "Alcuni non arriverebbero entro il {date}: una data successiva potrebbe aiutare."
  pt: "Alguns não chegariam até {date}: uma data mais tarde pode ajudar."
  ja: "{date}までに届かない商品があります。日付を遅らせると見つかるかもしれません。"
missed_avoid:
  en: "Some are among the things you ruled out ({avoid})."
  fr: "Certains font partie de ce que vous avez exclu ({avoid})."
  it: "Alcuni rientrano in ciò che hai escluso ({avoid})."
  pt: "Alguns estão entre o que você excluiu ({avoid})."
  ja: "避けたいもの（{avoid}）に当たる商品は除きました。"
ask_more:
  en: "Can you name another interest, or loosen the budget or another condition?"
  fr: "Pouvez-vous citer un autre centre d'intérêt, ou assouplir le budget ou une autre condition ?"
  it: "Puoi indicare un altro interesse, o allargare il budget o un'altra condizione?"
  pt: "Pode indicar outro interesse, ou flexibilizar o orçamento ou outra condição?"
  ja: "ほかの趣味を教えていただくか、ご予算などの条件を緩めていただけますか？"

# Parts of sentences
up_to:
  en: "for up to {amount}"
  fr: "pour {amount} au plus"
  it: "fino a {amount}"
  pt: "por até {amount}"
  ja: "{amount}以内"
under:
  en: "under {amount}"
  fr: "à moins de {amount}"
  it: "sotto {amount}"
  pt: "por menos de {amount}"
  ja: "{amount}未満"
between:
  en: "between {least} and {amount}"
  fr: "entre {least} et {amount}"
  it: "tra {least} e {amount}"
  pt: "entre {least} e {amount}"
  ja: "{least}〜{amount}"
and:
  en: "{first} and {last}"
  fr: "{first} et {last}"
  it: "{first} e {last}"
  pt: "{first} e {last}"
  ja: "{first}、{last}"
or:
  en: "{first} or {last}"
  fr: "{first} ou {last}"
  it: "{first} o {last}"
  pt: "{first} ou {last}"
  ja: "{first}または{last}"
