# Words that are common in one language and rare in the others.
common:
  en: >-
    the, and, for, my, is, are, she, he, her, his, him, they, who, to, of, with, it, that, this, gift, present, loves?,
    likes?, under, up to, please, something, about, around, i'm, into, what, need, want, than, not, have, has, cheaper
  fr: >-
    les, des, du, une, et, pour, mon, mes, ma (?:m[eè]re|soeur|sœur|femme|fille|copine), est, elle, qui, avec, pas, je,
    j'\w+, cadeaux?, aime, adore, ans, moins, jusqu'\w+, cherche, cher, chère, svp, merci, environ, très, au, aux,
    son(?! ?[0-9,(]),
    sa, c'est, plutôt, balles, anniv\w*re, noël, bonjour, dans, peux, ça, à la, d'euros, fan de, cinquante, quarante,
    trente
  it: >-
    di, per, mio, mia, che, con, non, gli, della?, dei, delle, dai, alla, regal[oi], piace, piacciono, anni, fino,
    massimo, cerco, vorrei, sono, ho, ha, più, meno, circa, qualcosa, niente, compleanno, grazie, lui, lei, spendere,
    tra, sui, appassionat[oa], ciao, anche, molto, una, il (?:mio|suo), economico, cinquanta, quaranta, natale, senza,
    facciamo
  pt: >-
    para, pra, pro, meu, minha, não, com, uma?, uns, os, ele, ela, presente, gosta, anos, até, reais, quero, você, tem,
    tenho, muito, aniversário, orçamento, gastar, dos?(?= [a-z]), em, na, barat[oa], obrigad[oa], mãe, pai, algo, nada,
    sem, contos?, máximo, também, pode, eu, r\$, cinquenta, quarenta, cem, olá, oi, prenda, então, curte
