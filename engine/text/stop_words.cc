#include "engine/text/stop_words.h"

namespace rankfold {
namespace {

// Leaves out words that are also common names of things, such as "us", "one", "back" and "well".
constexpr std::string_view kEnglishStopWords = R"(
  a an the this that these those each every either neither any some no none all both few fewer many
  much more most less least several such other others another same own enough
  i me my myself we our ours ourselves you your yours yourself yourselves he him his himself she her
  hers herself it its itself they them their theirs themselves oneself
  anybody anyone anything everybody everyone everything nobody nothing somebody someone something
  who whom whose which what whoever whichever whatever when where why how whenever wherever however
  am is are was were be been being have has had having do does did doing done
  can cannot could may might must shall should will would ought
  become becomes became becoming seem seems seemed get gets got getting
  i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he'd he'll she'd she'll it'd
  it'll they're they've they'd they'll isn't aren't wasn't weren't haven't hasn't hadn't don't
  doesn't didn't can't couldn't mustn't shan't shouldn't won't wouldn't ain't
  about above across after against along alongside amid among amongst around as at before behind
  below beneath beside besides between beyond by concerning despite down during except for from in
  inside into of off on onto out over per regarding since through throughout till to toward towards
  under underneath unlike until unto up upon versus via with within without
  and or nor but yet so if unless whether because although though while whilst whereas than then
  also too very quite rather somewhat just only even still already again ever never always often
  sometimes usually almost nearly perhaps maybe indeed really not yes
  here there now once elsewhere anywhere everywhere nowhere somewhere anyhow anyway somehow else
  thus hence therefore accordingly consequently moreover furthermore further nevertheless
  nonetheless otherwise instead meanwhile likewise namely respectively together afterwards
  hereby herein thereby therein thereof thereafter whereby wherein whereupon former latter
  etc eg ie viz vs please
)";

constexpr std::string_view kFrenchStopWords = R"(
  le la les un une des du de au aux ce cet cette ces mon ma mes ton ta tes son sa ses notre nos
  votre vos leur leurs je tu il elle on nous vous ils elles me te se moi toi lui eux y en qui que
  quoi dont où quel quelle à a dans par pour sur sous avec sans chez entre vers et ou mais donc ni
  car si comme quand ne pas plus très aussi suis es est sommes êtes sont était étaient être ai as
  avons avez ont avait avoir tout tous toute toutes c d j l m n s t qu jusqu lorsqu puisqu
)";

constexpr std::string_view kGermanStopWords = R"(
  der die das den dem des ein eine einer eines einem einen dieser diese dieses diesem diesen kein
  keine ich du er sie es wir ihr mich dich sich uns euch mir dir ihm ihn ihnen mein dein sein seine
  ihre man wer was wie wo wann an am auf aus bei beim bis durch für gegen in im ins mit nach ohne
  über um unter von vom vor zu zum zur und oder aber denn dass ob wenn weil als so auch noch nur
  schon sehr nicht da dann bin bist ist sind war waren habe hat haben hatte wird werden wurde kann
)";

constexpr std::string_view kSpanishStopWords = R"(
  el la lo los las un una unos unas este esta esto estos estas ese esa eso mi mis tu tus su sus yo
  tú él ella ellos ellas nosotros usted me te se nos le les que qué quien cual como cómo cuando
  donde a al de del con en entre hacia hasta desde para por sin sobre y e o u ni pero si porque no
  ya muy más también es son era fue ser está están estar he ha han hay había todo todos
)";

constexpr std::string_view kItalianStopWords = R"(
  il lo la i gli le un uno una questo questa quello quella mio tuo suo sua loro io tu lui lei noi
  voi mi ti si ci vi ne che chi cui come dove quando di a da in con su per tra fra del dello della
  dei degli delle al allo alla ai agli alle dal dalla nel nella nei nelle sul sulla e ed o ma se
  perché non più anche è sono era essere ho ha hanno l d c dell all dall nell sull quest
)";

constexpr std::string_view kPortugueseStopWords = R"(
  o a os as um uma uns umas este esta isto esse essa isso meu minha seu sua seus suas eu tu ele ela
  nós eles elas você me te se lhe que quem qual como quando onde de do da dos das em no na nos nas
  ao aos à às por pelo pela para com sem sobre entre até e ou mas nem porque não já muito mais
  também é são era foi ser está estão tem têm ter há
)";

constexpr std::string_view kDutchStopWords = R"(
  de het een deze die dit dat geen ik je jij u hij zij ze wij we me mij hem haar ons hun mijn zijn
  zich wie wat waar hoe aan bij door in met naar om op over te tot uit van voor en of maar want als
  dan omdat er hier daar niet ook nog al zo ben is was waren heb heeft hebben had wordt worden kan
)";

constexpr std::string_view kRussianStopWords = R"(
  я ты он она оно мы вы они меня мне его её ее их ему ей им нас вас себя мой свой это этот эта эти
  тот то кто что который как где когда в во на с со к ко у о об от до из за по под над при для без
  через и а но или если чтобы же ли бы не ни да нет уже ещё еще так только тоже был была было были
  быть есть все всё
)";

}  // namespace

std::string_view StopWords(std::string_view language) {
  if (language == "english" || language == "porter") return kEnglishStopWords;
  if (language == "french") return kFrenchStopWords;
  if (language == "german") return kGermanStopWords;
  if (language == "spanish") return kSpanishStopWords;
  if (language == "italian") return kItalianStopWords;
  if (language == "portuguese") return kPortugueseStopWords;
  if (language == "dutch") return kDutchStopWords;
  if (language == "russian") return kRussianStopWords;
  return {};
}

}  // namespace rankfold
