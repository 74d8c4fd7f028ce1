"""English words that carry no subject of their own, in lower case and split at apostrophes."""

_FUNCTION_WORDS = """
a an the this that these those some any each every all both either neither no none such own same
other others another i me my mine myself you your yours yourself he him his himself she her hers
herself it its itself we us our ours ourselves they them their theirs themselves who whom whose
what which when where why how whatever whenever someone somebody something somewhere anyone anybody
anything anywhere everyone everybody everything everywhere nobody nothing one ones am is are was
were be been being have has had having do does did doing done will would shall should can cannot
could may might must s t d m ll re ve don doesn didn isn aren wasn weren hasn haven hadn won wouldn
couldn shouldn ain of in on at to for from by with without about into onto over under up down out
off through between among around before after during since until till against across along behind
above below near within via per and or but nor so yet if then than as because though although while
unless whether not also too very just only even still already again ever never always often
sometimes here there now soon more most less least much many few lot lots enough quite rather
really actually maybe perhaps probably almost else however anyway instead
"""
_CHAT_WORDS = """
yes yeah yep yup nope ok okay oh ah ha haha hahaha lol omg btw hmm wow hey hi hello bye please
thanks thank sorry sure well dont im ive cant gonna wanna
"""

STOP_WORDS = frozenset((_FUNCTION_WORDS + _CHAT_WORDS).split())

# With stop words, these make up a greeting or a farewell.
_COURTESIES = """
good great nice fine cool awesome perfect morning afternoon evening day night today welcome help
helping helpful assist assistance support contacting calling reaching chat chatting team service
customer name speaking question questions quick problem need want like hope glad happy pleasure
goodbye cheers appreciate see take care enjoy got know let brings
"""
COURTESY_WORDS = frozenset(_COURTESIES.split())
