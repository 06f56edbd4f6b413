countries:
  US: >-
    usa, u\.s\.(?:a\.)?, the us, united states, the states, america, états-unis, stati uniti, estados unidos, eua, アメリカ,
    米国, new york, california, texas, vereinigten? staaten
  GB: >-
    uk, u\.k\., united kingdom, (?:great )?britain, england, scotland, wales, northern ireland, royaume-uni, angleterre,
    regno unito, inghilterra, reino unido, inglaterra, イギリス, 英国, london, londres, londra, großbritannien
  CA: canada, québec, カナダ, toronto, montréal, vancouver, kanada
  AU: australia, australie, オーストラリア, sydney, melbourne, australien
  NZ: new zealand, nz, nouvelle-zélande, nuova zelanda, nova zelândia, ニュージーランド, auckland, neuseeland, nueva zelanda
  IE: ireland, irlande, irlanda, アイルランド, dublin, irland
  FR: france, francia, frança, フランス, paris, parigi, lyon, marseille, frankreich
  BE: belgium, belgique, belgio, bélgica, ベルギー, brussels, bruxelles, belgien
  CH: switzerland, suisse, svizzera, suíça, スイス, genève, zurich, schweiz, suiza
  LU: luxembourg, lussemburgo, luxemburgo
  DE: germany, allemagne, germania, alemanha, ドイツ, berlin, deutschland, alemania
  AT: austria, autriche, オーストリア, österreich, wien
  NL: >-
    netherlands, holland, pays-bas, paesi bassi, olanda, holanda, países baixos, オランダ, amsterdam, niederlanden?,
    países bajos
  IT: italy, italie, italia, イタリア, rome, roma, milan, milano, napoli, torino, italien
  ES: spain, espagne, spagna, espanha, スペイン, madrid, barcelona, spanien, españa
  PT: portugal, portogallo, ポルトガル, lisbon, lisboa
  BR: brazil, brésil, brasile, brasil, ブラジル, são paulo, rio de janeiro, brasilien
  JP: japan, japon, giappone, japão, 日本, tokyo, 東京, 大阪, 京都, 北海道, 沖縄
  SE: sweden, suède, svezia, suécia, スウェーデン, schweden
  NO: norway, norvège, norvegia, noruega, ノルウェー
  DK: denmark, danemark, danimarca, dinamarca, デンマーク
  FI: finland, finlande, finlandia, フィンランド
  IS: iceland, islande, islanda, islândia
  PL: poland, pologne, polonia, ポーランド, polen
  CZ: czechia, czech republic, tchéquie, repubblica ceca
  GR: greece, grèce, grecia, ギリシャ
  RO: romania, roumanie, romênia
  UA: ukraine, ucraina, ucrânia
  TR: turkey, türkiye, turquie, turchia, turquia, トルコ
  MX: mexico, mexique, messico, メキシコ, mexiko
  AR: argentina, argentine
  CL: chile, chili, cile
  CO: colombia, colombie
  PE: peru, pérou
  IN: india, inde, インド
  PK: pakistan
  CN: china, chine, cina, 中国
  HK: hong kong, 香港
  TW: taiwan, 台湾
  KR: >-
    (?:south )?korea, corée(?: du sud)?, corea(?: del sud)?, coreia(?: do sul)?, 韓国
  SG: singapore, singapour, singapura, シンガポール
  MY: malaysia, malaisie
  ID: indonesia, indonésie, インドネシア
  PH: philippines, filippine, filipinas, フィリピン
  TH: thailand, thaïlande, thailandia, tailândia, タイ
  VN: vietnam, ベトナム
  AE: uae, united arab emirates, dubai
  SA: saudi arabia
  IL: israel, israele
  EG: egypt, égypte, egitto, egito
  MA: morocco, maroc, marocco, marrocos
  DZ: algeria, algérie
  TN: tunisia, tunisie
  SN: senegal
  ZA: south africa, afrique du sud, sudafrica, áfrica do sul
  NG: nigeria
  KE: kenya
  AO: angola
  MZ: mozambique, moçambique
  AQ: antarctica, antarctique, antartide, antártida, 南極

# The words before a country, and after it.
delivery: >-
  (?:ship|deliver|sen[dt]|post|mail)\w*(?: \w+){0,3} (?:to|in|within)(?: the)?, country(?: is|:)?,
  (?:livr|expédi|envo[iy])\w*(?: \w+)? (?:en|aux?|à|vers|pour)(?: l[ae])?,
  (?:spedi|consegn|invi)\w*(?: \w+)? (?:in|a|negli|nel),
  (?:entreg|envi|mand|frete)\w*(?: \w+)? (?:em|n[oa]s?|para|pr[oa]s?)(?: [oa]s?)?,
  (?:liefer|versand|schick|send)\w* (?:nach|in)(?: die)?, (?:env[ií]|entreg|mand)\w*(?: \w+)? (?:a|en)
delivery_after: delivery, shipping, address, (?:国内)?(?:へ|に|まで)の?(?:送|発送|配送|配達|届|郵送), geliefert, liefern, schicken
residence: >-
  (?:lives?|living|based|located|is|'s|are) (?:over |out )?in(?: the)?, (?:habite\w*|vit|vivent) (?:en|aux?|à),
  (?:vive|abita) (?:in|a|negli|nel|em|n[oa]s?), mora\w* (?:em|n[oa]s?), (?:wohnt|lebt) in(?: der| den)?, vive en
residence_after: に住, 在住, にいる
home: >-
  (?:i'?m|i am|we're|we are|i live|we live|here)(?: based)? in(?: the)?, (?:j'habite|je vis|je suis) (?:en|aux?|à),
  (?:vivo|abito|sono) (?:in|a|negli), (?:moro|estou) (?:em|n[oa]s?), ich (?:wohne|lebe|bin) in(?: der| den)?,
  (?:vivo|estoy) en
home_after: 在住です
not_home: >-
  loves?, likes?, about, (?:trip|travel\w*|went|been|going) to, from, visit\w*, ador[ea](?: l[ea']| il| [oa])?,
  ama(?: l[a']| il| [oa])?, voyage (?:en|aux?), viaggio in, viagem (?:para|ao|à), liebt, mag, aus, encanta
