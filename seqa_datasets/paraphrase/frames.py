"""The sentence frames of each shape of question. They add everyday words only, around phrases that stay as they are."""

# Is there {thing}?
PRESENCE = (
    "Can you see {thing}?",
    "Do you see {thing}?",
    "Does the image show {thing}?",
    "Does this picture demonstrate {thing}?",
    "Are we seeing {thing} here?",
    "Would you report {thing} here?",
    "Is the image showing {thing}?",
    "Can one make out {thing}?",
    "Does this case reveal {thing}?",
    "Are you able to detect {thing}?",
    "Do you find {thing}?",
    "Is it possible to see {thing}?",
    "Tell me whether the image shows {thing}.",
    "State whether you can see {thing}.",
    "Check if this picture displays {thing}.",
    "I would like to know whether you observe {thing}.",
)
# These put words after the phrase, so they suit a short one.
SHORT_PRESENCE = (
    "Can {thing} be seen?",
    "Can {thing} be identified in this image?",
    "Could {thing} be found here?",
    "Determine whether {thing} can be seen.",
    "Say if {thing} can be detected.",
)
SHORT_PRESENCE_WITH_NUMBER = (
    "{be} {thing} present?",
    "{be} {thing} visible in this picture?",
    "{be} {thing} evident here?",
    "{be} {thing} shown?",
    "Indicate whether {thing} {be} present.",
)

# Does {subject} show {thing}?
SHOWING = (
    "{do} {subject} demonstrate {thing}?",
    "{do} {subject} reveal {thing}?",
    "{do} {subject} display {thing}?",
    "Can {subject} be seen to show {thing}?",
    "In {subject}, can you see {thing}?",
    "Looking at {subject}, do you find {thing}?",
)

# Any yes/no question or choice, as a statement.
WHETHER = (
    "Would you say that {clause}?",
    "Do you think {clause}?",
    "Does it appear that {clause}?",
    "In your opinion, would you conclude that {clause}?",
    "Tell me whether {clause}.",
    "State whether {clause}.",
    "Determine if {clause}.",
    "Please report whether {clause}.",
    "Can you tell whether {clause}?",
    "I would like to know if {clause}.",
    "Check whether {clause}.",
)
# A choice cannot be true or false.
YES_OR_NO = (
    "Is it true that {clause}?",
    "Is it the case that {clause}?",
    "Would it be accurate to say that {clause}?",
    "Does the image indicate that {clause}?",
    "{clause}: yes or no?",
)
# {be} {subject} {state}?
STATE = (
    "{do} {subject} appear {state}?",
    "{do} {subject} look {state}?",
    "{do} {subject} seem to be {state}?",
    "Would you describe {subject} as {state}?",
    "Would you consider {subject} to be {state}?",
    "Can {subject} be described as {state}?",
)

# Any open question whose subject is known: {asked} does {clause}?
OPEN = (
    "Tell me {asked} {clause}.",
    "State {asked} {clause}.",
    "Please specify {asked} {clause}.",
    "Can you say {asked} {clause}?",
    "Could you tell me {asked} {clause}?",
    "I would like to know {asked} {clause}.",
    "Indicate {asked} {clause}.",
    "Let me know {asked} {clause}.",
)
OPINION = ("{asked} would you say {clause}?", "{asked} do you think {clause}?")
ASKED_LAST = ("{clause} {asked}?", "You would say that {clause} {asked}?")
WHY = ("For what reason {inverted}?", "What is the reason that {clause}?", "Explain why {clause}.")
HOW_INVERTED = ("In what way {inverted}?", "In what manner {inverted}?")
HOW = (*HOW_INVERTED, "Describe the way in which {clause}.")

# Which {noun} {predicate}?
SUBJECT = (
    "Name the {noun} that {predicate}.",
    "Identify the {noun} that {predicate}.",
    "Can you name the {noun} that {predicate}?",
    "Specify the {noun} which {predicate}.",
    "Please give the {noun} that {predicate}.",
    "I would like to know the {noun} that {predicate}.",
)
ASKED_FIRST = (
    "{asked} would you say {predicate}?",
    "{asked} do you think {predicate}?",
    "{asked} is it that {predicate}?",
    "{asked}, in your opinion, {predicate}?",
    "Tell me {asked} you believe {predicate}.",
    "State {asked}, in this case, {predicate}.",
)
# What shows {thing}?
SHOWN_BY = ("What demonstrates {thing}?", "In what can you see {thing}?", "Name what displays {thing}.")
# Which of {group} {predicate}?
ONE_OF = (
    "Of {group}, which {predicate}?",
    "Among {group}, which {predicate}?",
    "From {group}, select what {predicate}.",
)

# Where {be} {thing}?
WHERE = (
    "Locate {thing}.",
    "What is the location of {thing}?",
    "Whereabouts {be} {thing}?",
    "Where can {thing} be found?",
    "Where do you see {thing}?",
    "Give the location of {thing}.",
    "In what location {be} {thing} seen?",
    "Describe where {thing} can be seen.",
    "Where would I find {thing}?",
    "Can you tell me the location of {thing}?",
    "Localize {thing}.",
    "Where {be} {thing} situated?",
)
# What is {thing}?, where that is a property such as "the size of the mass".
PROPERTY = ("Tell me {thing}.", "State {thing}.", "Please give {thing}.", "Report {thing}.", "Specify {thing}.")
NAMING = (
    "Identify {thing}.",
    "Name {thing}.",
    "How would you identify {thing}?",
    "What would you call {thing}?",
    "Please name {thing}.",
)
# How many {things} are there?
COUNT = (
    "Count the {things}.",
    "What is the number of {things}?",
    "Give the number of {things}.",
    "How many {things} can you see?",
    "How many {things} does the image show?",
    "What number of {things} can be seen?",
    "State how many {things} you find.",
    "Tell me the number of {things} shown.",
    "Please report a count of the {things}.",
    "How many {things} can be identified here?",
)
# Describe {thing}.
DESCRIPTION = (
    "How would you describe {thing}?",
    "Give a description of {thing}.",
    "Describe {thing}.",
    "Characterize {thing}.",
    "What is your description of {thing}?",
    "Provide a description of {thing}.",
)
# How to {act}?
HOW_TO = (
    "How can one {act}?",
    "How would you {act}?",
    "What is the way to {act}?",
    "Tell me how one would {act}.",
    "Describe a way to {act}.",
    "In what way can we {act}?",
)
# Which is {more}, {one} or {other}?
COMPARISON = (
    "Of {one} and {other}, which is {more}?",
    "Between {one} and {other}, which one is {more}?",
    "Tell me which is {more}: {other} or {one}.",
    "Compare {one} and {other} and say which is {more}.",
    "{one} or {other}: which is {more}?",
)
