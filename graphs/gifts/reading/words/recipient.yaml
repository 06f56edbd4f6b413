relationships:
  mother: >-
    mother, moms?, mums?, mommy, mummy, mama, mère, maman, madre, mamma, mãe, mamãe, お?母(?:さん|親)?, ママ, mutter, mutti
  father: father, dads?, daddy, père, papa, padre, babbo, pai, papai, お?父(?:さん|親)?, パパ, vater
  sister: sisters?, sis, soeur, sœur, frangine, sorell(?:in)?a, irmã, 姉, 妹, schwester, hermana
  brother: brothers?, bro, frère, frangin, fratell(?:in)?o, irmão, 兄, 弟, bruder, hermano
  wife: wife, wifes, ma femme, épouse, moglie, esposa, minha mulher, 妻, 嫁, 奥さん, meine frau, ehefrau, mi mujer
  husband: husbands?, hubby, mari, époux, marito, marido, 夫, 旦那, 主人, meine?n? mann, ehemann, esposo
  girlfriend: >-
    girlfriends?, gf, fiancee, copine, petite amie, compagne, fidanzata, mia ragazza, namorada, noiva, 彼女, novia
  boyfriend: boyfriends?, bf, fiance, copain, petit ami, compagnon, fidanzato, mio ragazzo, namorado, noivo, 彼氏, novio
  partner: partner, spouse, conjointe?, parceir[oa], 恋人, パートナー, partnerin, pareja
  daughter: daughters?, ma fille, figlia, filha, 娘, tochter, hija
  son: (?:my|our) son, son, fils, figlio, filho, 息子, sohn, hijo
  grandmother: >-
    grandmother, grandma, granny, gran, nan, nana, grand-mère, mamie, nonna, minha avó, minha vó, 祖母, おばあ(?:ちゃん|さん),
    oma, großmutter, abuela
  grandfather: >-
    grandfather, grandpa, grand?dad, grand-père, pap[iy], nonno, meu avô, meu vô, 祖父, おじい(?:ちゃん|さん), opa, großvater,
    abuelo
  granddaughter: granddaughter, petite-fille, neta, 孫娘, enkelin, nieta
  grandson: grandson, petit-fils, neto, enkel, nieto
  grandchild: grandchild, grandkid, 孫
  niece: niece, nipotina, mia nipote, sobrinha, 姪, nichte, sobrina
  nephew: nephews?, neveu, nipotino, mio nipote, sobrinho, 甥, neffen?, sobrino
  aunt: aunt, auntie, tante, zia, tia, 叔母, 伯母
  uncle: uncle, oncle, tonton, zio, tio, 叔父, 伯父, onkel
  mother-in-law: mother.in.law, my mil, belle-mère, suocera, sogra, 義母, schwiegermutter, suegra
  father-in-law: father.in.law, my fil, beau-père, suocero, sogro, 義父, schwiegervater, suegro
  sister-in-law: sister.in.law, belle-s(?:oe|œ)ur, cognata, cunhada, schwägerin, cuñada
  brother-in-law: brother.in.law, beau-frère, cognato, cunhado, schwager, cuñado
  cousin: cousine?, cugin[oa], (?:meu|minha) prim[oa], いとこ, mi prim[oa]
  godchild: god(?:son|daughter|child), filleule?, figliocci[oa], afilhad[oa], patenkind, ahijad[oa]
  friend: friends?, bestie, bff, buddy, amie?, pote, amic[oa], amig[oa], 友達, 友人, 親友, freund(?:in)?
  colleague: colleagues?, co-?workers?, collègue, collega, colega, 同僚, 先輩, 後輩, kolleg(?:en?|in), compañer[oa]
  boss: boss, manager, patronne, mon patron, capo, chefe, 上司, (?:meinen|mein) chef, chefin, jef[ea]
  teacher: teacher, prof, maîtresse, maestra, insegnante, professora?, 先生, lehrer(?:in)?, profesora?
  neighbour: neighbou?r, voisine?, vicin[oa] di casa, vizinh[oa], nachbar(?:in|n)?, vecin[oa]
  child: >-
    child, kid, 1?[0-9].year.old, toddler, boy, girl, enfant, bambin[oa], criança, menin[oa], 子供, 子ども, 男の子, 女の子,
    (?:ein|mein) kind, mädchen, niñ[oa]
genders:
  female: [mother, sister, wife, girlfriend, daughter, grandmother, granddaughter, niece, aunt, mother-in-law, sister-in-law]
  male: [father, brother, husband, boyfriend, son, grandfather, grandson, nephew, uncle, father-in-law, brother-in-law]
adults: [mother, father, wife, husband, grandmother, grandfather, aunt, uncle, mother-in-law, father-in-law, colleague, boss, teacher]
# Each key is a typical age.
young:
  2: toddler, preschooler, kleinkind, 幼児, 園児
  8: >-
    little (?:boy|girl|one), (?:a|young|little|small) (?:kid|child), (?:primary|elementary|grade).school(?:er)?, tween,
    pre-?teen, petite? (?:garçon|fille), grundsch\w+, niñ[oa] pequeñ[oa], 小学[0-9生]
  15: >-
    teen(?:age[rd]?|ie)?s?, adolescent\w*, ados?, (?:high|middle|secondary).school(?:er)?(?! teacher| friend| reunion),
    under.?age, a minor, under 18, [0-9]+th.grader?, sweet sixteen, ba[rt] mitzvah, lycéen\w*, collégien\w*, mineure?,
    ragazzin[oa], minorenne, menor de (?:edad|idade), jugendlich\w+, minderjährig\w*, quinceañer[oa], [中高]学生, 高校生, 10代,
    十代, 未成年, ティーン, 青少年, 高中生?, 청소년, tiener, подрост
female: {de: "ihr, freundin, frau", es: "ella, amiga, mujer, niña", en: "she, her, woman, girl, lady", fr: "elle, amie, femme", it: "lei, amica, donna, le piace", pt: "ela, dela, amiga, mulher, menina", ja: "女性, 女友達, 女の子"}
male: {de: "er, ihm, ihn, freund, mann", es: "amigo, hombre, niño", en: "he, him, his, man, boy, guy", fr: "il(?! (?:faut|y a)), homme, garçon", it: "lui, amico, uomo, gli piace", pt: "ele, dele, amigo, homem, menino", ja: "男性, 男友達, 男の子, 彼"}
for: >-
  (?:for|pour|per|para|pr[oa]|für|a)(?: (?:my|our|a|mi|meinen?|mon|ma|notre|mio|mia|meu|minha|o meu|a minha))?(?:
  [a-z0-9-]+| [0-9]+ year old)?
for_after: へ, に, の誕生日

occasions:
  birthday: >-
    birthday, b-?day, turns, turning, anniv, anniversaire, compleanno, compie, aniversário, niver, 誕生日, geburtstag,
    cumple(?:años)?
  anniversary: >-
    (?:wedding )?anniversary, anniversaire de mariage, ans de mariage, anniversario,
    aniversário de (?:casamento|namoro), bodas, 記念日, hochzeitstag, jahrestag
  mother's day: >-
    mother'?s day, fête des mères, festa della mamma, dia das mães, dia da mãe, 母の日, muttertag, día de la madre
  father's day: father'?s day, fête des pères, festa del papà, dia dos pais, dia do pai, 父の日, vatertag, día del padre
  valentine's day: valentine'?s?, saint-valentin, san valentino, dia dos namorados, バレンタイン, ホワイトデー
  wedding: wedding, mariage, matrimonio, nozze, casamento, 結婚祝い, 結婚式, hochzeit, boda
  graduation: graduat(?:ion|es|ing), diplôme, laurea, formatura, 卒業
  retirement: retire(?:ment|s), retiring, retraite, pensione, aposentadoria, 退職, 定年, ruhestand, jubilación
  housewarming: house-?warming, crémaillère, casa nuova, casa nova, 新築祝い, 引っ?越し祝い
  new baby: baby shower, new baby, naissance, nascita, chá de bebê, 出産祝い
  secret santa: secret santa, white elephant, amigo (?:secreto|oculto)
  christmas: christmas, xmas, noël, natale, natal, クリスマス, weihnachten, navidad
  farewell: farewell, leaving (?:gift|present|do), pot de départ, despedida, 送別
  thanks: thank.you (?:gift|present), remercier, ringraziare, agradecer, お礼

age_before: >-
  (?:s?he|who|they)(?:'s|s| is|'re| are|'ll be| will be)(?: only| just| about| around| nearly| almost)?,
  turn(?:s|ing|ed)?, aged?:?, ages, in (?:his|her|their)(?: early| mid| late)?, compie, completa, vai fazer, cumple,
  (?:er|sie) (?:ist|wird), kids?, child(?:ren)?, teens?
introduces: >-
  ^(?:my|our)?, for(?: my| our)?, gift, present, cadeau, regalo, presente
age_link: is, ist, wird, 's, faz, [,(]
age_after: >-
  -?(?:years?|yrs?)[- ]old, y/?o, y\.o, (?:st|nd|rd|th) (?:birthday|b-?day), yrs?(?= (?:boy|girl)), ans, anni, enne,
  anos, aninhos, jahren?, -?jährig\w*, 歳, 才, 代, 岁, 살, 세, jaar, лет
months_old: -?months?[- ]old, [かヶ]月の(?:赤|娘|息子|甥|姪|孫)
not_age: >-
  depuis, il y a, nos, dans, ça fait, da, dopo, tra, há, faz uns, nossos, i'?m, i am, j'ai, ho, tenho, tengo, hace,
  seit, vor, 私は
not_age_after: >-
  ans de (?:mariage|couple|carrière|boîte|service|maison), ans ensemble, anni (?:di|fa|insieme),
  anos (?:de (?:casad|casament|namor|empresa)\w*|juntos|atrás)
