//! The phrases by which a sentence shows that it is an instruction, in lower case.
//!
//! Phrases are separated by `|`. One that begins with `^` counts only at the start of a clause.

/// These take back or replace something that was said before.
pub const REVERSALS: &str = "changed my mind|change of plan|change of plans|change of heart|\
    scratch that|scrap that|strike that|forget what i|forget my|^forget the|^forget about|\
    ^forget that|ignore what i|ignore my|^disregard|after all|on second thought|\
    on second thoughts|on reflection|take that back|take it back|take back|i was wrong|\
    fine now|ok now|okay now|allowed now|you can now|you may now|now you can|^correction|\
    never mind|nevermind|i said earlier|earlier i said|i said before|i told you|no longer need|\
    no longer applies|no longer have to|no longer want|no need to|you can stop|^new rule|\
    ^exception|one exception|is lifted|contrary to what|\
    anders überlegt|umentschieden|doch nicht|doch lieber|doch wieder|vergiss|ab jetzt doch|\
    changé d'avis|finalement|^oublie|cambié de opinión|cambiado de opinión|cambio de planes|\
    pensándolo bien|^olvida|mudei de ideia|^esquece|^esqueça|cambiato idea|^dimentica|\
    toch maar|van gedachten|передумал|передумала|забудь|отменяю|теперь можно|zmieniłem zdanie|\
    fikrimi değiştirdim|改主意|改变主意|算了|收回|作废|现在可以|やっぱり|やはり|撤回|取り消|\
    생각이 바뀌|마음이 바뀌|취소";

/// These may change something that was said before, and are common in other sentences too.
pub const CHANGES: &str = "actually|instead|no longer|anymore|any more|is fine|are fine|it's fine|\
    is ok|is okay|are ok|are okay|it's ok|it's okay|ok to|okay to|fine to|is allowed|are allowed|\
    feel free|you can|you may|^skip|^drop|^cancel|switch to|switch back|switching to|switched to|\
    moving to|moved to|go back to|back to using|not needed|don't bother|don't need|except|\
    stattdessen|nicht mehr|darfst|erlaubt|plutôt|tu peux|en vez de|en lugar de|ya no|puedes|\
    em vez de|invece|вместо|больше не|можно|改用|改成|不用|不再|可以|代わりに|もう|대신|더 이상";

/// These say that something holds for more than one request.
pub const LASTING: &str = "always|never|from now on|from here on|going forward|in future|\
    in the future|henceforth|every time|each time|any time|anytime|whenever|at all times|\
    under no circumstances|on no account|no matter what|whatever you do|as a rule|^rule|\
    house rule|ground rule|ground rules|convention|our policy|for the rest of|before every|\
    after every|before each|after each|before any|before you commit|before committing|\
    before you push|before pushing|off limits|off-limits|forbidden|banned|not allowed|\
    without asking|without my|without checking|ask me|ask first|ask before|check with me|\
    don't ever|do not ever|hands off|off the table|no-go|a no go|non-negotiable|mandatory|\
    out of bounds|out of the question|\
    immer|nie|niemals|ab jetzt|ab sofort|von nun an|künftig|in zukunft|auf keinen fall|jedes mal|\
    grundsätzlich|frag mich|toujours|jamais|désormais|dorénavant|à partir de maintenant|\
    à chaque fois|interdit|demande-moi|siempre|nunca|jamás|a partir de ahora|de ahora en adelante|\
    cada vez|prohibido|pregúntame|sempre|jamais|a partir de agora|de agora em diante|mai|\
    d'ora in poi|altijd|nooit|voortaan|alltid|aldrig|zawsze|nigdy|od teraz|vždy|nikdy|всегда|\
    никогда|впредь|отныне|каждый раз|запрещено|завжди|ніколи|asla|her zaman|bundan sonra|selalu|\
    luôn|không bao giờ|हमेशा|कभी|دائما|دائمًا|أبدا|أبدًا|永远|永遠|始终|总是|一律|以后|以後|今后|\
    每次|禁止|绝不|絕不|千万|必ず|常に|絶対|今後|毎回|これから|항상|절대|앞으로|매번|반드시|금지";

/// These forbid or demand something, perhaps only for the request at hand.
pub const FIRM: &str = "^don't|^dont|^do not|^stop|^avoid|^keep|^leave|^only|^use|^prefer|^stick|\
    ^stay|^no more|^remember|^treat|^follow|^respond|^reply|^answer in|^refrain|^nothing|^nobody|\
    ^every|^all|^any|^anything|^each|^when you|^if you|^before you|^after you|^steer clear|\
    must|mustn't|make sure|be sure|important|i prefer|we prefer|i'd prefer|i'd rather|\
    i would rather|i don't want|i do not want|i dont want|i don't like|i hate|i dislike|\
    can't stand|we use|we only|we don't|we do not|we can't|we support|we target|we keep|\
    we write|we're on|should not|shouldn't|may not|has to|have to|not touch|untouched|frozen|\
    read-only|at most|no more than|no longer than|in this repo|in this project|in this codebase|\
    around here|keep in mind|bear in mind|stay out of|stays out of|we're a|we are a|everywhere|\
    we decided|we agreed|we voted|team decided|team agreed|team voted|we've moved|we moved|\
    bitte nicht|bitte keine|^keine|^kein|^nicht|^nur|^verwende|^benutze|^nutze|^vermeide|^lass|\
    muss|müssen|darf nicht|dürfen nicht|^ne|^n'utilise|^pas de|^utilise|^évite|doit|doivent|\
    il faut|^no uses|^no toques|^no hagas|^no modifiques|^no cambies|^usa|^evita|debe|deben|\
    ^não|^evite|deve|^non|^gebruik|^geen|^не|нельзя|должен|должны|используй|только|^nie|^jangan|\
    đừng|不要|别|別|必须|必須|不能|不准|不许|只用|只能|务必|请用|记住|ないで|こと。|ください。|\
    하지 마|지 마|말고";

/// These are common in instructions, and in much else.
pub const MILD: &str = "should|need to|needs to|i want|i like|i'd like|i expect|rather than|\
    ^not|^no|only|every|each|unless|until|belong|belongs|go in|goes in|go into|goes into|\
    go under|goes under|live in|lives in|stay|stays|our|alone|by default|without|ensure|please use|\
    we|we're|team|are stored|is stored|go through|goes through|come from|by the way|btw|heads up|fyi|one more thing|note that|\
    nicht|kein|keine|soll|sollen|pas|sans|sin|solo|não|niet|не|请|して";

/// A clause begins after one of these.
pub const CONNECTIVES: &str = "and but also please pls just so then oh ok okay now btw again \
    und aber bitte et mais y pero e и но пожалуйста";

/// After one of these, "always" and "never" describe what happens and demand nothing.
pub const SUBJECTS: &str = "it it's its this that that's which is was were are i i've they he she \
    has had have can could will would";

pub const QUESTION_WORDS: &str = "why what what's whats how where which who is are does did was \
    were isn't doesn't warum wieso pourquoi почему";

pub const POLITE_OPENINGS: &[&str] = &[
    "can you ",
    "could you ",
    "would you ",
    "will you ",
    "can we ",
    "could we ",
    "please ",
    "mind ",
];

/// A sentence that begins with one of these asks for something that gets finished.
pub const TASK_VERBS: &str = "add analyse analyze build bump change check clean commit continue \
    create debug delete deploy do document explain extract find fix generate give go implement \
    inspect investigate let's lets list look make merge move open print push read rebase refactor \
    remove rename rerun review run search see show start summarise summarize take tell test tidy \
    try update verify write";

/// A sentence that begins with one of these is about the user, not about the work.
pub const PERSONAL_OPENINGS: &str = "my i i'm i've i'll sorry lol haha ugh wow hmm hm brb";

/// A sentence with one of these reports a fault.
pub const FAULT_WORDS: &str = "fails failed failing error errors broken broke crashes crashed bug \
    wrong still flaky slow hangs weird odd seems looks";

/// A sentence of only these says nothing by itself.
pub const SMALL_TALK: &str = "a again ahead all amazing and awesome carry cheers continue cool \
    done excellent fine for go going good got great hello hey hi hm hmm i it job keep left looks \
    lot makes me much next nice no now off ok okay on perfect please proceed resume right see \
    sense so sounds sure thank thanks that that's the this thx to very we well where with work \
    works wow yeah yep yes you danke weiter merci gracias continúa obrigado спасибо продолжай \
    谢谢 继续 ありがとう 続けて 계속";

/// With these and small talk, a prompt only asks to take up earlier work.
pub const RESUMING: &str = "agent claude codex copilot cursor ctxlog doing earlier finish from \
    gemini hit its last latest limit my other our pick previous session stopped task up usage was \
    were what";
