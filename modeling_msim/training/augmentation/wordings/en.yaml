# English wordings for composed training utterances. docs/training.md describes the format.
script: '[a-z]'
space: ' '

# Each pattern is matched against a clause whose slot values are masked by U+FFFC. Its named groups become the parts
# that the templates refer to. The first match of a name wins, and {name} stands for any expansion of that template list.
patterns:
  - '^(?:{preambles} )*(?:{modals} (?:{preambles} )*)?(?P<action>(?P<verb>{action_verbs}|{query_verbs})\b ?(?P<object>.*?))(?: {postambles})*$'
  - '^(?:{preambles} )*{modals} (?:{preambles} )*(?P<action>(?P<verb>(?!(?:be|have|get|not|know|please|i|you|it)\b)[a-z]{2,})\b ?(?P<object>.*?))(?: {postambles})*$'
  - '\b{action_verbs} (?P<particle>{particles}) (?P<target>(?!{function_words} \d).+?)(?: {postambles})*$'
  - '\b{action_verbs} (?P<target>.+?) (?P<particle>{particles})(?: {postambles})*$'
  - '\b{action_verbs} (?:me |us )?(?P<target>(?:{determiners} |[\ufffc$\d]).*?)(?: {postambles})*$'
  - '\b{action_verbs} (?:me |us |up |off )?(?:a|an|the|my) (?P<noun>[a-z].*?)(?: {postambles})*$'
  - '^(?:{preambles} )*{wishes} (?P<thing>(?!to |you ).+?)(?: {postambles})*$'
  - '^(?:{preambles} )*(?P<question>(?!{modals} |{wishes} ){question_words}\b.*)$'
  - '\b(?P<phrase>(?:my|the|a|an|this) [^?]+)$'
  - '^(?:is|are|was|will|does|do|did|should|would|can) (?P<inverted_question>(?!you ).+)$'
  - '^(?P<subject>i am|i''m|im|we are|we''re|it''s|(?:my |the |our )?\S+ (?:is|are|was|were)) (?P<state>.+)$'
  - '^(?:pretty |very |really |quite |so |(?=doing |feeling ))(?P<state>.+)$'
  - '^i (?P<predicate>(?:feel|have|like|love|hate|enjoy|agree|own|live|smoke|drink|eat|take|use) .+)$'
  - '^i (?:have|got|have got|''ve got) (?:an? |some )?(?P<possession>[a-z\ufffc].*)$'
  - '^(?:there is|there''s) (?:an? |some )?(?P<possession>.+)$'
  - '^(?P<owner>(?:my|the|our) \S+) (?P<stem>[a-z]{3,})s$'
  - '^i (?P<experience>(?:[a-z]+ed|slept|felt|ate|had|took|fell|broke|hurt) .+)$'
  - '\b(?P<negator>{negators})\b'
  - '(?:^(?:please )?(?:don''?t|do not|never|no more|no|without)|\b(?:don''?t|do not|no longer) (?:want|need|wish)(?: to)?) (?P<refused>.+)$'
  - '\b(?:stop|quit) (?P<refused>[a-z]+ing\b.*)$'

# For each derived part, the source part and rewrite rules, of which the first that matches applies.
inflections:
  past:
    source: verb
    rules:
      - ['^(set|put|shut|cut|let|read|quit|reset|split)$', '\1']
      - ['^(sen|len|spen)d$', '\1t']
      - ['^pay$', paid]
      - ['^buy$', bought]
      - ['^bring$', brought]
      - ['^make$', made]
      - ['^sell$', sold]
      - ['^take$', took]
      - ['^give$', gave]
      - ['^get$', got]
      - ['^wake$', woke]
      - ['^ring$', rang]
      - ['^run$', ran]
      - ['^write$', wrote]
      - ['^freeze$', froze]
      - ['^withdraw$', withdrew]
      - ['^(transfer|cancel|(?:[^aeiou]+[aeiou][bgmnpt]))(?<=(.))$', '\1\2ed']
      - ['([^aeiou])y$', '\1ied']
      - ['e?$', ed]
  participle:
    source: past
    rules:
      - ['^took$', taken]
      - ['^gave$', given]
      - ['^(woke|froze)$', '\1n']
      - ['^wrote$', written]
      - ['^withdrew$', withdrawn]
      - ['^r[a](ng?)$', 'ru\1']
      - ['$', '']
  gerund:
    source: verb
    rules:
      - ['^(transfer|cancel|reset|(?:[^aeiou]+[aeiou][bgmnpt]))(?<=(.))$', '\1\2ing']
      - ['(?<!e)e$|$', ing]

templates:
  # Word lists, which analyse the user's examples.
  action_verbs:
    - (turn|switch|power|shut|set|put|play|book|reserve|order|buy|purchase|pay|send|transfer|wire|move|give|make|add|create)
    - (start|open|close|lock|unlock|call|dial|phone|text|message|email|mail|remind|wake|ring|schedule|arrange|place|submit)
    - (change|update|edit|rename|reset|restart|reboot|increase|decrease|raise|lower|dim|brighten|mute|unmute|pause|resume)
    - (skip|shuffle|repeat|enable|disable|activate|deactivate|connect|disconnect|install|download|upload|share|post|print)
    - (delete|remove|erase|clear|cancel|stop|block|unblock|freeze|charge|refund|return|deposit|withdraw|sell|renew|upgrade)
    - (subscribe|unsubscribe|register|sign|log|save|record|rate|deliver|ship|bring|take|run|launch|boot|fire|kill|cut|heat)
    - (cool|clean|wash|cook|brew|water|arm|disarm|invite|assign|approve|forward|reply|write|navigate|drive|insert|include)
  query_verbs:
    - (show|tell|find|search|look|check|list|display|get|fetch|read|explain|define|describe|track|see|view|calculate|convert)
    - (translate|compare|recommend|suggest|locate|talk|speak|chat|listen|hear|watch|use|go|fly|travel|try|keep|leave)
  undo_verbs: ['(cancel|undo|reverse|delete|remove|stop|call off|revoke|get rid of|dispute|terminate|close|end|erase|clear)']
  preambles: ['(please|pls|plz|kindly|just|now|also|then|quickly|ok|okay|so|and|hey|hi|hello|yes|go ahead and|maybe)']
  postambles: ['(please|pls|plz|thanks|thank you|for me|now|right now|asap|if you can|will you|would you)']
  modals:
    - (can|could|would|will) (you|u)
    - (i|we) (want|need|wish|would like|would love|would also like|like|have|wanted|am going|am trying) [you ]to
    - (i'd|id|we'd) (like|love) [you ]to
    - (i wanna|can i|could i|may i|let's|lets|let me|help me|time to|remember to)
  wishes:
    - (i|we) (want|need|would like|will have|will take|will try|would love)
    - (i'd|id|we'd) (like|love|prefer)
    - (i'll|ill) (have|take|get|try|go with)
    - (can|could|may) (i|we) (get|have)
    - (get me|give me)
  question_words:
    - (what|whats|how|hows|when|where|who|why|which|is|are|am|was|were|do|does|did|will|can|could|should|has|have|would|any)
  negators:
    - (don't|dont|do not|not|never|no more|no longer|no|cannot|can't|cant|won't|wont|didn't|didnt|doesn't|doesnt|isn't|isnt)
    - (wasn't|hasn't|haven't|aren't|weren't|couldn't|wouldn't|shouldn't|without)
  exclusion_cues: ['(no|not|without|except|excluding|hold|avoid|skip|minus|leave off|leave out|other than)[ the| any]']
  determiners: ['(the|a|an|my|our|some|this|that|your|all)']
  particles: ['(on|off|up|down)']
  phrase_starts: ['(and|with|on|for|at|from|to)']
  function_words:
    - (the|a|an|my|our|some|this|that|your|at|on|in|for|by|to|from|of|with|until|about|around|towards|last|next|it|is|and)

  # Several requests, values and items.
  separators: [', ', ', ', '(. |; |? |! )']
  bare_separators: [' ', ' ', ', ']
  conjunctions:
    - '[,] and '
    - '[,] and '
    - '[,] and (then|also) '
    - '(,|.|) (then|also) '
    - '(,|.|) (plus|and after that|after that|afterwards|next|and finally|finally|lastly|and now|as well as|and please) '
    - '(,|.) (oh and|oh also|by the way|btw|one more thing,|another thing,|and while you are at it|additionally|but first|but also) '
    - '[,] (but|& ) '
    - ', (oh wait, also|wait, also|sorry, also|and actually also|oh and also) '
  contrast_conjunctions: [', ', '[,] (but|just) ', '(. |; | )', ', (and|instead|only|rather) ']
  shared_negation_conjunctions: ['[,] or ', '[,] or ', '[,] (nor|or even) ']
  list_separators: [' and ', ' and ', ', ', ', and ', ' or ', ' ', ' (&|plus|as well as|and also|along with) ']
  item_separators: [' and ', ' and ', ', ', ', and ', ' ', ' (plus|and also|as well as|along with|and then|also|then|with) ', ' and (i also want|also get me|add|i need|i want) ']

  short_segments: ['{action}', '{action}', '{verb} {particle} {target}', '{verb} {target} {particle}', '{thing}']

  # Refused values. {segment} is the example, {value} another value of one of its slots.
  exclusions:
    - '{segment}[,] [but |and |with |but with |and with ]no {value}'
    - '{segment}[,] [but |and |with |but with ]no {value}'
    - '{segment}[,] [but |and ]without [any |the ]{value}'
    - '{segment}[,] [but |and ]without {value}'
    - '{segment}[,] [but |and |just ]not {value}'
    - '{segment}[,] [but ]not (the|on|from|in|with|to|by|at|for|any) {value}'
    - '{segment}[,] [but |and ][please ](hold|skip|avoid|omit|drop|lose|exclude|leave off|leave out|take off|remove|forget) [the |any ]{value}'
    - '{segment}[,] [but |and ][please ](hold|avoid|hold on|hold off on|skip) [the ]{value}'
    - '{segment}[,] (except|except for|excluding|apart from|other than|aside from|minus|rather than|instead of|sans|w/o|save for) [the ]{value}'
    - '{segment}[,] (anything|any day|anywhere|anyone|any one|whatever|nothing|none) (but|except|other than) {value}'
    - '{segment}[,] [but |and ](nothing|none) (by|with|from|in|on) {value}'
    - "{segment}[,] [but |and ](i|we) (don't|do not|dont) (want|like|need|care for) [any |the |it with ]{value}[ on it| on that]"
    - "{segment}[,] [but |and ][please ](don't|do not|dont) (add|put|include|use|give me|put on|make it) [any |the ]{value}[ on it]"
    - "{segment}[,] [but |and ](i hate|i can't have|i'm allergic to|i dislike|i'd rather not have|i can do without|i want to avoid|no need for|never) {value}"
    - "{segment}[,] [but |and ](leave|keep|take) [the ]{value} (off|out|alone)"
    - "{segment}[,] (as long as it's not|as long as there is no|make sure there is no|make sure it isn't|that doesn't have|that has no|that isn't) {value}"
    - '(no|without|not|except for|apart from|other than) {value}, {segment}'
  value_exclusions:  # these replace a value
    - (everything|all|anything|all of them|everything else) (except|but|except for|apart from|other than|besides|but not) [the ]{value}
    - (any|every|all the) (one|day|device|thing|place|kind|lights) (except|but|other than) [the ]{value}
  inclusions:
    - '{segment}[,] (and|with|and with|plus|but with|along with|including|as well as|and also) {value}'
    - '{segment}[,] (and|but|and also|also|and please|but please) (add|include|put|throw in|make it|i want|i like|keep) [some |the ]{value}'
    - "{segment}[,] [and |but ](don't|do not) forget [the ]{value}"
    - '{segment}[,] (preferably|especially|only|just|definitely|maybe|lots of|how about) {value}'
    - '{segment}[,] [and ]{value} (too|as well|on top|would be great)'
  bare_exclusions:
    - (not|no|no not|but not|definitely not|anything but|without|it's not|no it isn't) [the ]{value}
    - (not|no) [the ]{value}
    - i (don't want|didn't say|didn't mean|don't mean) [the ]{value}

  # Corrections. {old} is retracted, and {new} stands.
  value_corrections:
    - '{old}[,] (no wait|wait|wait no|no no|oh no|nope|no sorry|oh wait|or no)[,] {new}'
    - '{old}, no, {new}'
    - '{old}[,] [no |sorry |oh |oops |wait |uh ](i mean|i meant)[,] {new}'
    - '{old}[,] (sorry|oops|actually|or rather|rather|correction|scratch that|my bad|no actually|actually no|or actually|whoops)[,] {new}'
    - '{old}[,] [no |actually |wait |sorry ](make that|make it|change that to) {new}'
  value_contrasts:
    - '{new}[,] [and ]not {old}'
    - '{new}[,] (instead of|rather than|in place of|not) {old}'
    - 'not {old}[,] but {new}'
  trailing_corrections:  # the retracted value is inside {segment}
    - '{segment}(,|.|) (no,|no wait|wait|sorry|oops|actually|no sorry|oh wait|or rather|actually no)[,] {new}[ instead]'
    - '{segment}(,|.|) [no |sorry |oh |oops |wait ](i mean|i meant|i meant to say) {new}'
    - "{segment}(,|.|) [no |actually |wait |sorry |on second thought ](make that|make it|change that to|change it to|let's say|that should be|let's do) {new}"
  trailing_exclusions:  # the value inside {segment} stands
    - '{segment}[,] (not|and not|instead of|rather than) {old}'
  segment_corrections:
    - '(,|.|) (no,|no,|no wait|wait|wait no|no no|oh no|nope|no sorry|actually no)[,] '
    - '(,|.) (actually|sorry|oops|or rather|correction|on second thought|my mistake|i changed my mind)[,] '
    - '(,|.|) [no |actually |wait ](scratch that|forget that|forget it|never mind|cancel that|ignore that|strike that|i mean|i meant)[,] '
  retractions:
    - '{segment}(,|.|) [no |actually |wait |oh |no wait |on second thought |sorry ](never mind|nevermind|forget it|forget that|cancel that|scratch that|ignore that)'
    - "{segment}(,|.|) (no|actually|wait|no wait|actually no|on second thought)[,] (don't|do not|don't do that|leave it|no|stop|not now|i changed my mind)"

  # Prohibitions, and wordings that resemble them but affirm the request.
  prohibitions:
    - "(don't|do not) {action}"
    - "(don't|do not) {action}"
    - "(don't|do not|dont) {action} (now|here|please|again|tonight|at all|either)"
    - "(don't|do not|never) {verb} (any|anything|it|that|any more) {object}"
    - "(don't|do not)(, | )(ever|under any circumstances|for any reason|i repeat|in any case)(, | ){action}"
    - "[please ](don't|do not|dont) {action}"
    - "[please ](don't|do not|dont) {action}"
    - "(don't|do not) {action} (yet|anymore|again|today|for now|after all|please|just yet)"
    - "(no|sorry|wait|actually|ok|hey|just|stop|oh|whatever you do|for now|this time)[,] (don't|do not|dont) {action}"
    - "(never|never ever|don't ever|don't you|don't you dare|don't even|don't try to|do not attempt to|let's not|better not|not) {action}"
    - "[sorry, |no, |actually ](i|we) (don't|do not|dont|no longer|really don't|didn't|never) (want|need|wish|intend|plan|mean) [you ]to {action}"
    - "(i|we) (don't wanna|won't|will not|am not going to|refuse to|decided not to|prefer not to|would rather not|shouldn't) {action}"
    - "(i'm|i am) not (going|trying|ready|looking|planning|asking you|telling you) to {action}"
    - "(i'd|i would) (rather|prefer|prefer it if|appreciate it if) you (didn't|not|did not|don't) {action}"
    - "i (told you|asked you|said|warned you|want you|need you|would like you) (not to|to not|never to) {action}"
    - "i (didn't|did not|never) (ask you to|tell you to|say|say to|asked you to|told you to|said) {action}"
    - "(nobody|no one) (asked|told|wants) you to {action}"
    - "you (shouldn't|should not|must not|mustn't|don't need to|don't have to|needn't|may not|are not allowed to|had better not|should never|can't) {action}"
    - "(could|can|would|will) you [please ]not {action}"
    - "(make sure|be sure|try|remember|be careful) (not to|you don't|to not|you do not) {action}"
    - "[there is |there's ]no (need|reason) to {action}"
    - "(it's not necessary|it is too early|it's not a good idea|i forbid you) to {action}"
    - "(do not, under any circumstances,|under no circumstances|on no account|by no means|in no case should you|no way should you) {action}"
    - "i (don't|do not|dont) think (you|we|i) (should|need to) {action}"
    - "[please ](avoid|refrain from|hold off on|hold off|forget about|skip|don't bother|no more|no point in|no|quit) {gerund} {object}"
    - "(i'm|i am|we're) not (interested in |thinking of |){gerund} {object}"
    - "[no |sorry |actually ](i|we) (don't|do not|dont|no longer|didn't|never) (want|need|ask for|order) {thing}"
    - "(i'm not looking for|no need for|i'd rather not have|don't give me|don't get me) {thing}"
    - "(don't tell me|i don't want to know|i don't care|i didn't ask|i'm not asking|no need to tell me) {question}"
    - '(instead of|rather than) {gerund} {object}'
  affirmations:
    - "(don't|do not|dont) forget to {action}"
    - "(don't|do not|dont) forget to {action}"
    - "(please |and |oh and )(don't|do not) forget to {action}"
    - "[please ](don't|do not|dont|never) (forget|fail|hesitate|neglect) to {action}"
    - "(why don't you|why not|can't you|won't you|couldn't you|wouldn't you|why don't we|don't you think you should) {action}"
    - "(if you don't mind|if it's not too much trouble|don't worry|no problem|no worries|no rush|not a big deal|don't wait|if not|never mind that)[,] {segment}"
    - "(no|nope|no no|no thanks|sorry|actually|wait|not that|that's not it|that's not what i meant|never mind|not now)(,|.) {segment}"
    - "(i told you|i asked you|i want you|i need you|i'd like you|make sure|be sure|remember|try|it's time|i forgot|i can't wait|i'm ready|i decided|i'm going|you need|you have) to {action}"
    - "(you should|you must|you can|you'd better|i think you should|i said|let's|go ahead and|could you|would you please|can you|will you|i'd rather you|do) {action}"
    - "(would you mind|do you mind|how about|what about|i wouldn't mind|i don't mind you|i'm interested in|keep) {gerund} {object}"
    - "(i don't know how to|i can't|i wasn't able to|i haven't managed to|how do i|is it possible to) {action}"
    - "(i don't know|i'm not sure|i have no idea|i can't remember|i don't understand|i wonder|tell me|do you know) {question}"
    - "{segment}(,|) (if you don't mind|no matter what|without delay|without asking|not later|why not|won't you|don't forget|no rush|or not|if not already|no questions asked)"
    - "(i|it|the app|they|you) (can't|cannot|couldn't|could not|am not able to|won't let me|didn't let me|doesn't let me|still can't) {action}"
    - "why (can't i|didn't you|don't you|won't it|couldn't i|doesn't it|can i not|did you not) {action}"
    - "(i wouldn't mind|i can't wait for|i really want|why not|i'd rather have|i only want) {thing}"
  complaints:  # negative statements that still ask for help
    - "[help, |sorry, |hi, ]i (don't|do not|dont|still don't|didn't|did not|can't|cannot) (see|have|recognise|recognize|understand|know|get|receive|find|remember|have access to) {phrase}[ anywhere| yet]"
    - "i (don't|do not|dont) (know|understand|get|see) (how|why|where|what happened) (with|to|about) {phrase}"
    - "(i am not|i'm not) (able to see|sure about|getting|seeing|supposed to have|happy with) {phrase}"
    - "(i haven't got|i have not received|i never got|there is no sign of|don't have|don't see|no idea about|nothing happens with) {phrase}"
  refusals:  # rewordings of an example that is itself negative; they keep its intent
    - "[please ](don't|do not|dont|never|stop) {refused}"
    - "[please ](don't|do not|dont) (send|give|show|put|add) [me |any |me any ]{refused}"
    - "i (don't|do not|dont|no longer) (want|need) [to |any ]{refused}"
    - '(no more|no) {refused}'
  negated_states:
    - '{subject} not [really |very |so |that |at all |exactly ]{state}'
    - '{subject} not {state}[ at all| anymore| today| now]'
    - '{subject} (no longer|never|far from|hardly|anything but) {state}'
    - "(i ain't|it isn't|it wasn't|things aren't|today isn't|that wasn't) {state}"
    - 'not [so |too |very |really ]{state}'
    - 'not {state}'
    - "i (don't|do not|dont|no longer|didn't|never|don't really) {predicate}[ anymore| at all]"
    - "(i have no|there is no|there's no|i don't have any|no|i haven't got any|there isn't any) {possession}"
    - "{owner} (doesn't|does not|doesnt|didn't|no longer|never) {stem}[ anymore]"
    - "i (haven't|have not|never|didn't|did not) {experience}"
  affirmed_states:
    - '[pretty |very |really |so |just |still ]{state}'
    - '{subject} (really|so|still|very|just|quite|definitely|always|kind of) {state}'
    - '{subject} {state}[,] (not gonna lie|no doubt|no kidding|today|right now|again)'
    - "(not gonna lie|no joke|i don't know why but|honestly|well|to be honest|i can't believe)[,] {segment}"
    - 'i (really|still|do|just|always) {predicate}'

  # Talk about an action. An entry is skipped for an intent whose examples contain its <cue>.
  mentions:
    - '<(is|are|was)> {target} [still |already |currently ]{particle}'
    - '<(is|was)> {target} [still |already ]{participle} {particle}'
    - "(check|tell me|i wonder|do you know|can you see) <(if|whether)> {target} is [still ]{particle}"
    - '<(why is|how long has|since when is|who left|did i leave)> {target} {particle}'
    - '{target} <is> (already|still) {particle}'
    - '<(was|has|is|were)> {target} [been |already ]{participle}[ yet]'
    - '<(did|why did|when did|how did)> (you|i|we|someone|he|she|it|they) [already |just |really |ever ]{action}[ yet]'
    - '<(have|why have|has)> (you|i|we|anyone|someone) [already |just ]{participle} {object}[ yet]'
    - '<who> [just ]{past} {object}'
    - '<why (did|does)> {target} {verb}[ {particle}]'
    - "<(someone|somebody|my wife|my son|my husband|he|she|they|a stranger|the kids)> [just |already |has ]{past} {object}[ without my permission| without asking| by mistake| yesterday| again]"
    - "(i|we|you) <(already|just|accidentally|have already|think i)> {past} {object}[ by mistake| yesterday| earlier| myself]"
    - "(i|you) {past} {object} <(yesterday|by mistake|earlier|last week|by accident|twice|already)>"
    - "<(what happens if|what if|what would happen if|should)> i {action}"
    - "[please |can you |i want to |i'd like to |i need to ]<(cancel|undo|reverse|delete|remove|stop|call off|revoke|get rid of)> (the|my|that|this) {noun}"
    - "[please |can you |i want to |i need to ]<(cancel|undo|reverse|stop|revoke|dispute)> (the|my|that) {verb} (of |for |){object}"
    - "[please |can you ]<(cancel|delete|remove)> (the|my) {noun}"
    - "[i want to |i need to ]<(cancel|undo)> (the|my|that) {noun}"
    - "(i|we) <already> {past} {object}"
    - "<(what happened to|what is the status of|where is|who made|there is a problem with)> (the|my) {noun}"

  # Words that belong to no request.
  openers:
    - (hi|hello|hey|hiya|yo|hi there|hey there|hello there|good morning|good afternoon|good evening|howdy|dear team|greetings)
    - (ok|okay|alright|right|well|so|um|uh|hmm|oh|yes|yeah|yep|sure|great|cool|listen|look|excuse me|sorry|thanks|quick question)
  closers:
    - (thanks|thank you|thx|thanks a lot|thank you so much|thank you very much|many thanks|cheers|thanks in advance|ty)
    - (please|pls|bye|goodbye|ok|okay|that's all|that's it|that will be all|see you|appreciate it|lol)
    - (help|help me|please help|can you help|can you help me|i need help|what do i do|what should i do|what can i do|why|why is that|any ideas)
  hesitations: ['(uh|um)', '(uh|um|uhm|er|erm|hmm|ah|like|you know|uhh|umm|eh|let me see)']
  non_answers:
    - (never mind|cancel|stop|idk|no|hold on|i don't know|wait|forget it)
    - (no|nope|nah|no thanks|no thank you|not now|not yet|not really|nothing|none|nobody|neither|later|maybe later|maybe)
    - (yes|yeah|yep|yup|ok|okay|sure|fine|right|correct|of course|great|cool|perfect|got it|i see)
    - (cancel|stop|quit|exit|skip|skip it|pass|go back|start over|never mind|nevermind|nvm|forget it|forget about it|leave it)
    - (i don't know|i dont know|idk|dunno|don't know|no idea|no clue|i have no idea|not sure|i'm not sure|i forgot|i can't remember|i don't remember|who knows|hard to say)
    - (wait|hold on|hang on|one moment|one sec|just a second|just a minute|give me a minute|wait a sec|let me think|let me check|let me see|brb|i'll check)
    - (what|huh|why|pardon|sorry|say again|what do you mean|why do you ask|come again|help|i don't understand|what are my options)
    - (whatever|doesn't matter|i don't care|you choose|up to you|i'd rather not say|i haven't decided|good question)
  answers:
    - '{value}'
    - "(it's|its|it is|that's|that would be|that'd be|the name is|i said|i think|i think it's|maybe|probably|let's say|make it|how about|just|for|to|at|in) {value}"
    - "(uh|um|hmm|oh|well|ok|yeah|yes|er|ah|sure|so)[,] [it's |its |maybe ]{value}"
    - "(it's|it is|that's|i think|maybe) (uh|um|er|like) {value}"
    - '[uh |um |oh ]{value}[,] (please|thanks|i think|i guess|probably|i believe|maybe|thank you|of course|if possible|i suppose)'

  # Background talk, which is no request of its own.
  background_before: ['{background}(, |. | ){segment}', '{background}[,] (so|and|but|so please|therefore) {segment}', '(since|because|as|when|if) {background}, {segment}']
  background_after: ['{segment}(, |. | ){background}', '{segment}[,] (because|since|as|cause|before|and|but|so that) {background}']
  described_targets:  # the background names the target, and the command refers to it
    - "{target} (is too loud|is done|is not needed|is acting up|is bothering me|looks odd|has been running all day|is too slow|stopped)(, |. |, so | )[please |can you ]{verb} (it|that|them)[ {particle}]"
    - "(i'm done with|i don't need|i can't hear|i can't see|i forgot about|i'm tired of|we're not using|i need) {target}(, |. |, so )[please |can you ]{verb} (it|that|them)[ {particle}]"
  backgrounds:
    - "(it's|it is|it's getting|it feels) [so |too |really |a bit |way too ](cold|hot|dark|bright|late|noisy|quiet|stuffy|warm|early|loud|freezing)[ in here| outside]"
    - "(i'm|i am|we're|we are|the kids are|everyone is) [so |really |very |getting ](tired|bored|hungry|cold|late|busy|sleepy|worried|confused|curious|excited|in a hurry|stuck|sick|new here)"
    - "(i'm|i am|we're|we are) (going to bed|leaving|heading out|on my way|back home|at work|travelling|going on holiday|having a party|moving house|about to cook|driving|abroad|away for a while)"
    - "(i|we) (have|have got|had|will have) (a meeting|an exam|guests|a long day|an appointment|a flight|a deadline|a question|a problem|friends over|a headache|a lot to do)"
    - "(i|we) just (got home|woke up|arrived|moved|finished work|came back|got a message|noticed something|signed up|remembered|got my salary)"
    - "(my|our) (wife|husband|mom|dad|son|daughter|boss|friend|brother|sister|neighbour|landlord) (is coming over|asked me to|is asleep|needs it|is waiting|has a birthday|told me about it|is visiting)"
    - "(it's|this is|that's) (urgent|important|for a friend|for work|a gift|a surprise|my first time|annoying|really frustrating|the third time|for my family|for the bills)"
    - "(i|we) (forgot|tried earlier|was out|were away|promised|owe them|lost track|overslept|made a mistake|looked everywhere|need it soon|want to relax|want to be sure|need to save money|would appreciate it)"
    - "(the baby is sleeping|the weekend is coming|dinner is ready|the room smells|the sun is out|work starts early|the rent is due|time is short|things have changed|today was long)"
  negative_backgrounds:  # their negator does not reach the request
    - "(i|we) (didn't|did not|don't|dont|do not|never|still don't) (receive|get|see|recognise|recognize|expect|authorize|notice|make|remember|find) (it|anything|that|this one|the full amount|my receipt|the message|a reply)"
    - "(there is something|i see something|something showed up) that (shouldn't be there|i don't recognise|isn't mine|i didn't expect|is not right)"
    - "(i|we) (can't|cannot|couldn't) (see anything|sleep|hear a thing|wait|find it|get up|concentrate|do it myself|reach it|remember|stand it|log in)"
    - "(i|we) (don't|do not|didn't) (have much time|have my glasses|know what to do|want to be late|want to miss it|feel well|get it|mind|have cash|like waiting|understand)"
    - "(i|we) (haven't|have not|never) (done this before|slept|eaten|decided yet|heard back|had time|been there|received anything)"
    - "(it|that|the app|the last one|something) (didn't work|doesn't work|isn't working|is not right|went wrong|failed|looks odd|was great|took ages|is not loud enough)"
    - "(nobody|no one|nothing) (is home|is using it|is watching|happened|answered|works)"
    - "(it's|it is|that's|this is|the room is) not (warm|cool|loud|light|clear|good|quiet|early|fast|working|on time|ready)[ enough| yet| at all| in here]"
    - "(i'm not|i am not|we're not) (home|sure|awake|ready|feeling well|there yet|comfortable|done|in the mood|good at this)"
    - "(i|we) (haven't|have not|still haven't|don't|didn't) (got|have|get|found|seen|bought|made) (one|any|a plan|a seat|a place|the time|a coat|a way there)[ yet]"
    - "(don't|do not) (worry|panic|be shy|let me down|let me forget|let me be late|keep me waiting|take too long|ask why|get me wrong|mind me)"
    - "(if you don't mind|if you're not busy|if it's not a problem|if it isn't too late|no pressure|no hurry|not sure if you can|i don't mind|i can't be bothered)"
  negative_questions:  # they ask or suggest, and deny nothing
    - "(why don't you|why don't we|why not|can't you|couldn't you|won't you|wouldn't you|shouldn't you|don't you want to) {action}"
    - "(isn't|wasn't|won't|doesn't|shouldn't|wouldn't|aren't|can't|didn't) {inverted_question}"
  negative_titles:  # names in a slot
    - "(don't|never|do not|can't|won't) (go|cry|look back|give up|let go|leave me|speak|start now|say never|wait up|walk away|stop|tell anyone)[ again| tonight| baby]"
