# The commonest words of each language that we reply in. A word is listed in every language that uses it.
common:
  en: >-
    a an the and or but for my our is are was she he her his him they who to of with in on at it that this i me we you
    no not gift present love loves like likes under up please something about around into what need want than have has
    cheaper show more budget dollars also can do does some someone else one
  fr: >-
    le la les l d j qu de des du un une et ou mais pour mon ma mes est il elle qui que avec pas je à au aux en dans son
    sa ce ça cadeau cadeaux aime adore ans moins plus jusqu cherche cher chère svp merci environ très plutôt
    anniversaire bonjour peux mère père sœur frère budget autres autre moi montrez voudrais sais chose
  it: >-
    il lo la le l i gli un una di del della dei delle dai ai al alla a e o ma per mio mia che con non in da tra sui più
    meno regalo regali piace piacciono ama adora anni fino massimo cerco vorrei sono ho ha circa qualcosa niente
    compleanno grazie lui lei spendere ciao anche molto senza sorella fratello madre padre mamma papà budget altri
    mostrami solo economico
  pt: >-
    o a os as um uma uns de do da dos em no na e ou mas para pra pro por meu minha que com não ele ela eu você presente
    prenda gosta ama adora anos até reais quero tem tenho muito aniversário orçamento gastar barato obrigado obrigada
    mãe pai irmã irmão algo nada sem máximo também pode posso olá oi mais outros sei
  es: >-
    el la los las un una unos de del al a en y o pero para por mi mis su que con no le les ella yo es se me lo regalo
    gusta gustan encanta encantan ama adora años hasta quiero busco necesito tiene tengo muy mucho cumpleaños
    presupuesto gastar barato gracias madre padre mamá papá hermana hermano algo nada sin máximo también puedo hola más
    menos otros muéstrame solo año este ahora como está sus
  de: >-
    der die das den dem ein eine einen und oder aber für mein meine meinen meiner ist er sie ich wir mit nicht kein
    keine zu zum von in im an auf bis unter was es mir geschenk mag liebt gern gerne jahre höchstens suche brauche
    möchte etwas bitte danke hat geburtstag auch sehr mutter vater schwester bruder budget maximal andere zeig habe jahr
    nur noch kann soll wird
# Words that give away a language which could be mistaken for one of those above.
neighbours:
  ca: amb meva els agrada agraden regal fins vull molt anys pressupost germana germà àvia aniversari seva això
  gl: unha agasallo miña nai gústalle gústanlle encántalle ata moito irmán orzamento
  ro: pentru cadou mea îi și vreau caut până buget iubește
  nl: een het voor mijn zij hij ze houdt ik niet geen zoek graag jaar vir geskenk maximaal
  sv: och jag hon gillar älskar inte
  da: og til jeg hun elsker ikke kroner
  lb: meng gär huet kaddo ech
