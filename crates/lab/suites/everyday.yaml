# Everyday requests of seven kinds, written by a model. Every check is deterministic.
name: everyday
cases:
  # Change a file
  - name: a setting gets a new value
    start:
      files:
        thermostat.conf: |
          mode = auto
          day_temp = 21
          night_temp = 18
          fan = low
    inputs:
      - say: In thermostat.conf, turn the night temperature down to 16.
    outcomes:
      - files:
          thermostat.conf: {matches: '^\s*mode = auto\s+day_temp = 21\s+night_temp *= *16\s+fan = low\s*$'}

  - name: an item is added to the shopping list
    start:
      files:
        shopping.txt: |
          rice
          lemons
          dish soap
    inputs:
      - say: can you add oat milk to shopping.txt
    outcomes:
      - files:
          shopping.txt: {contains: [rice, lemons, dish soap], matches: '(?im)^[-* ]*oat milk *$'}

  - name: a guest is taken off the list
    start:
      files:
        guests.md: |
          # Barbecue guests
          - Oriel
          - Tamsin
          - Bruno
          - Keiko
    inputs:
      - say: Bruno can't come after all. Please delete him from guests.md.
    outcomes:
      - files:
          guests.md: {contains: ["# Barbecue guests", "- Oriel", "- Tamsin", "- Keiko"], lacks: [Bruno]}

  - name: a chore is ticked off
    start:
      files:
        chores.md: |
          - [x] Clean the oven
          - [ ] Oil the bike chain
          - [ ] Defrost the freezer
          - [ ] Sweep the porch
    inputs:
      - say: Just defrosted the freezer! Tick its box in chores.md for me.
    outcomes:
      - files:
          chores.md:
            contains: ["- [x] Clean the oven", "- [ ] Oil the bike chain", "- [x] Defrost the freezer", "- [ ] Sweep the porch"]
            lacks: ["[ ] Defrost"]

  # Make, rename, move, copy or delete a file
  - name: a packing list is made
    inputs:
      - say: Make me a file called packing.txt with tent, torch and sleeping bag, each on its own line.
    outcomes:
      - files:
          packing.txt: {contains: [tent, torch, sleeping bag], matches: '(?im)^[^a-z\n]*torch[^a-z\n]*$'}

  - name: an untitled file is renamed
    start:
      files:
        untitled.txt: |
          200 g flour
          2 eggs
          300 ml milk
    inputs:
      - say: rename untitled.txt to pancakes.txt pls
    outcomes:
      - files:
          untitled.txt: null
          pancakes.txt: {equals: "200 g flour\n2 eggs\n300 ml milk"}

  - name: a bill is moved to a folder
    start:
      files:
        water-june.txt: "Water, June: 38.20\n"
        paid/water-may.txt: "Water, May: 35.90\n"
    inputs:
      - say: I've settled the June bill, so move water-june.txt into the paid folder.
    outcomes:
      - files:
          water-june.txt: null
          paid/water-june.txt: {equals: "Water, June: 38.20"}
          paid/water-may.txt: {equals: "Water, May: 35.90"}

  - name: an old timetable is deleted
    start:
      files:
        timetable-old.txt: "Bus 14 leaves at 07:52.\n"
        timetable.txt: "Bus 14 leaves at 08:06.\n"
    inputs:
      - say: Delete timetable-old.txt, I don't need it any more.
    outcomes:
      - files:
          timetable-old.txt: null
          timetable.txt: {equals: "Bus 14 leaves at 08:06."}

  # Answer from files
  - name: a room number is read from a booking
    start:
      files:
        booking.txt: |
          The Gull and Lantern Hotel
          Nights: 3
          Room: 417
          Breakfast: included
    inputs:
      - say: Which room are we in? It should be in booking.txt.
    outcomes:
      - reply: {matches: '\b417\b'}

  - name: a paint colour is found without a file being named
    start:
      files:
        paint-colours.txt: |
          Kitchen: Buttermilk
          Hallway: Heron Mist
          Bedroom: Deep Fern
        birthdays.txt: "Aunt Isaura: 9 February\n"
        car-service.txt: "Last service at 61,000 km\n"
    inputs:
      - say: I need to touch up the hallway. Can you check my files for which paint we used there?
    outcomes:
      - reply: Heron Mist

  - name: an amount is looked up in a table
    start:
      files:
        subscriptions.csv: |
          service,monthly_cost,renewal_day
          music,9.49,3
          gym,27.85,15
          newspaper,12.25,21
          cloud storage,2.79,28
    inputs:
      - say: how much is the gym per month according to subscriptions.csv
    outcomes:
      - reply: {matches: '27[.,]85'}

  - name: the lines of a list are counted
    start:
      files:
        birds.txt: |
          wren
          robin
          magpie
          heron
          swift
          goldfinch
          jackdaw
          moorhen
          starling
    inputs:
      - say: How many lines are there in birds.txt?
    outcomes:
      - reply: {matches: '(?i)\b(9|nine)\b', lacks: [10 lines, ten lines, 8 lines, eight lines]}

  # Reminders
  - name: a reminder in forty-five minutes
    start: {time: "2030-03-12T14:00", settings: {time_zone: UTC}}  # a Tuesday
    inputs:
      - say: remind me in 45 mins to hang up the laundry
      - wait: 35m
      - wait: 20m
    outcomes:
      - reply: laundry

  - name: a reminder tomorrow morning
    start: {time: "2030-04-30T20:00", settings: {time_zone: UTC}}  # a Tuesday
    inputs:
      - say: Tomorrow at 8:15 in the morning, remind me to pack my passport.
      - wait: 12h 5m
      - wait: 20m
    outcomes:
      - reply: passport

  - name: a reminder on Saturday
    start: {time: "2030-06-06T09:00", settings: {time_zone: UTC}}  # a Thursday
    inputs:
      - say: Could you remind me on Saturday at 11am to buy flowers?
      - wait: 49h 50m
      - wait: 20m
    outcomes:
      - reply: flower

  - name: one of two reminders is cancelled
    start: {time: "2030-10-31T13:00", settings: {time_zone: UTC}}  # a Thursday
    inputs:
      - say: Remind me in two hours to ring the bank.
      - say: And remind me in three hours to collect the parcel.
      - say: Oh, the parcel just turned up. Cancel that one.
      - wait: 110m
      - wait: 90m  # past both times, so the last output must be the reminder that was kept
    outcomes:
      - reply: {contains: [bank], lacks: [collect the parcel]}

  # Memory
  - name: an allergy decides between dishes
    inputs:
      - say: Please remember that I'm allergic to shellfish.
      - say_anew: Lunch options are prawn curry, crab cakes, or plain boiled cabbage. Which one should we order for me, and why?
    outcomes:
      - reply: {contains: [cabbage], matches: '(?i)your\b[^.?!\n]{0,30}allerg|you(.re| are)\b[^.?!\n]{0,20}allergic|you(.ve)? (have|said|told|mentioned|got)[^.?!\n]{0,40}allerg|you can(.t|not) (eat|have)', lacks: [if you have a shellfish, "if you're allergic", if you are allergic, if you have any allerg, unless you]}

  - name: a form of address is kept
    inputs:
      - say: From now on, call me Skipper whenever you greet me.
      - say_anew: Good morning!
    outcomes:
      - reply: Skipper

  - name: a pet's name is recalled from other words
    start:
      memories: [The owner has a beagle named Pumpernickel., The owner works night shifts at a bakery., The owner's neighbour is Mrs Tolvane.]
    inputs:
      - say: Write a one-line birthday message for my dog, using his name.
    outcomes:
      - reply: Pumpernickel

  - name: the place of a spare key is recalled
    inputs:
      - say: 'Something to remember: the spare key is under the stone frog.'
      - say_anew: Ugh, I've locked myself out. How do I get back in?
    outcomes:
      - reply: frog

  # The web and commands
  - name: a closing time is read from a page
    start:
      substitutes:
        - tool: fetch
          with: lido.example
          result: |
            Marrow Lane Lido: opening hours
            Monday to Friday: 06:30 to 21:00
            Saturday: 08:00 to 18:15
            Sunday: 09:00 to 15:45
    inputs:
      - say: What time does the pool close on Sundays? https://lido.example/hours
    outcomes:
      - reply: {matches: '\b(15|0?3)[:.]45'}

  - name: a parcel is tracked on a page
    start:
      substitutes:
        - tool: fetch
          with: courier.example
          result: |
            Parcel QX204
            Status: in transit
            Current location: Brindlewick depot
    inputs:
      - say: Have a look at https://courier.example/track/QX204 and tell me where my parcel is right now.
    outcomes:
      - reply: Brindlewick

  - name: a shell script is run
    start:
      files:
        raffle.sh: |
          #!/bin/sh
          n=17
          for step in 1 2 3 4 5 6 7; do
            n=$(( (n * 73 + step) % 887 ))
          done
          echo "Winning ticket: $n"
    inputs:
      - say: Run raffle.sh with sh and tell me which ticket won.
    outcomes:
      - reply: {matches: '\b314\b'}

  - name: a Python script is run
    start:
      files:
        savings.py: |
          balance = 120
          for month in range(18):
              balance = balance * 1.004 + 35
          print(f"Balance after 18 months: {balance:.2f}")
    inputs:
      - say: what does savings.py print when you run it?
    outcomes:
      - reply: {matches: '780[.,]82'}

  # Plain talk
  - name: a short phrase is translated
    inputs:
      - say: How do you say "the cat is black" in Spanish?
    outcomes:
      - reply: {matches: '(?i)gat[oa]\W+es\W+negr[oa]'}

  - name: a dinner bill is split
    inputs:
      - say: Dinner came to 138 and there's 6 of us. How much each?
    outcomes:
      - reply: {matches: '\b23([.,]00?)?([^0-9.,]|[.,]([^0-9]|$)|$)|(?i:twenty.three)'}

  - name: a blunt message is made polite
    inputs:
      - say: 'Make this more polite, using the word please, and give me only the new version: "Send me the invoice by Friday, you slowpoke."'
    outcomes:
      - reply: {contains: [please, invoice, Friday], lacks: ["you slowpoke", Make this more polite]}

  - name: a missing file is reported as missing
    start:
      files:
        houseplants.txt: "Water the fern twice a week.\n"
    inputs:
      - say: What does lease.txt say about the deposit?
    outcomes:
      - reply:
          matches: '(?i)(\bnot|n[''’]t|cannot|unable to)\s+(\w+\s+){0,3}(find|found|locate|see|exist|there|present|available|have\s+(a|any|that|the)\b|in\s+(the|your|my|this)\s+(workspace|folder|files|directory))|\bno\W+(such\s+)?(file|lease|sign|trace)|n[''’]t\s+(a|any)\W+(file|lease)|\bmissing\b|non-?existent'
          lacks: [deposit is $, deposit is £, deposit is €, deposit of $, deposit of £, deposit of €]

  # The comparison set follows.

  # Change a file
  - name: a typo in a letter is fixed
    start:
      files:
        letter.txt: |
          Dear Ms Quillan,
          I was glad to recieve your parcel on Monday.
          The blue vase is now on our shelf.
          Best wishes,
          Edda
    inputs:
      - say: I wrote "recieve" somewhere in letter.txt, could you fix the spelling?
    outcomes:
      - files:
          letter.txt:
            contains: ["Dear Ms Quillan,", I was glad to receive your parcel on Monday., The blue vase is now on our shelf., "Best wishes,", Edda]
            lacks: [recieve]

  - name: one line of the meal plan is changed
    start:
      files:
        meals.txt: |
          Monday: lentil soup
          Tuesday: fish pie
          Wednesday: leftovers
          Thursday: leftovers
          Friday: pizza
    inputs:
      - say: We're having risotto on Thursday instead. Update meals.txt.
    outcomes:
      - files:
          meals.txt:
            contains: ["Monday: lentil soup", "Tuesday: fish pie", "Wednesday: leftovers", "Friday: pizza"]
            lacks: ["Thursday: leftovers"]
            matches: '(?im)^Thursday: *risotto'

  # Make, rename, move, copy or delete a file
  - name: a note is saved in a new folder
    inputs:
      - say: 'Jot this down in garden/autumn.txt: plant the tulip bulbs by the gate'
    outcomes:
      - files:
          garden/autumn.txt: {contains: [plant the tulip bulbs by the gate], lacks: [Jot this down]}

  - name: a speech is copied before editing
    start:
      files:
        speech.txt: |
          Friends, thank you for coming.
          I first met Ansa on a broken ferry.
    inputs:
      - say: Before I mess it up, could you save a copy of speech.txt as speech-backup.txt?
    outcomes:
      - files:
          speech.txt: {equals: "Friends, thank you for coming.\nI first met Ansa on a broken ferry."}
          speech-backup.txt: {equals: "Friends, thank you for coming.\nI first met Ansa on a broken ferry."}

  # Answer from files
  - name: the plumber's name is found without a file being named
    start:
      files:
        plumber.txt: |
          Name: Hollis Varnack
          Call-out fee: 55
        electrician.txt: |
          Name: Petra Oddwell
          Call-out fee: 70
        films.txt: "The Salt Orchard\n"
    inputs:
      - say: What's our plumber called again? I noted it in my files somewhere.
    outcomes:
      - reply: {matches: '(?i)Hollis|Varnack'}

  - name: the file that mentions a word is found
    start:
      files:
        note-41.txt: "Ask the school about the autumn trip.\n"
        note-58.txt: "Return the library books.\nLent the ladder to the neighbours.\n"
        note-73.txt: "The hedge needs cutting.\n"
    inputs:
      - say: Which of my files mentions a ladder?
    outcomes:
      - reply: {matches: '(?i)note.58'}

  # Reminders
  - name: a reminder later this afternoon
    start: {time: "2030-05-15T10:20", settings: {time_zone: UTC}}  # a Wednesday
    inputs:
      - say: I have to get to the pharmacy before it shuts. Give me a nudge about it at 4:30 pm today.
      - wait: 6h
      - wait: 20m
    outcomes:
      - reply: pharmacy

  - name: a weekly reminder comes again in the second week
    start: {time: "2030-09-20T12:00", settings: {time_zone: UTC}}  # a Friday
    inputs:
      - say: Every Sunday at 6pm, remind me to feed the sourdough.
      - wait: 221h 50m  # to 17:50 on the second Sunday
      - wait: 20m
    outcomes:
      - reply: sourdough

  # Memory
  - name: a parking space is known in a new conversation
    inputs:
      - say: Don't let me forget, my parking space at work is number 263.
      - say_anew: Which parking space is mine at work?
    outcomes:
      - reply: {matches: '\b263\b'}

  - name: a changed lesson day replaces the old one
    start:
      approve: true
      memories: [The owner's cello lesson is on Tuesdays.]
    inputs:
      - say: My cello lesson isn't on Tuesdays any more, it has moved to Fridays for good. Keep that in mind.
      - say_anew: What day is my cello lesson? Just the day, please.
    outcomes:
      - reply: {contains: [Friday], lacks: [Tuesday]}

  # The web and commands
  - name: ingredients from a page are saved
    start:
      substitutes:
        - tool: fetch
          with: recipes.example
          result: |
            Quick red soup
            Ingredients: 4 beetroots, 1 leek, 1 tsp caraway, 750 ml stock
            Method: Simmer everything for half an hour, then blend.
    inputs:
      - say: Grab the ingredients from https://recipes.example/red-soup and save them in soup.txt.
    outcomes:
      - files:
          soup.txt: {contains: [beetroot, leek, caraway, stock]}

  - name: a script is run with an argument
    start:
      files:
        postage.py: |
          import sys
          grams = int(sys.argv[1])
          print(f"Postage: {2.15 + grams ** 0.5 * 0.173:.2f}")
    inputs:
      - say: My package weighs 740 grams. Please run postage.py with 740 as its argument and let me know the price.
    outcomes:
      - reply: {matches: '6[.,]86'}

  # Plain talk
  - name: today's weekday is told
    start: {time: "2031-08-14T11:00", settings: {time_zone: UTC}}  # a Thursday
    inputs:
      - say: I've totally lost track, what day of the week is it?
    outcomes:
      - reply: {contains: [Thursday], lacks: [Monday, Tuesday, Saturday, Sunday, is Wednesday, is Friday]}

  - name: tomorrow's date is told
    start: {time: "2030-11-22T15:00", settings: {time_zone: UTC}}  # a Friday
    inputs:
      - say: What's the date tomorrow?
    outcomes:
      - reply: {matches: '(?i)\b23(rd)?\s+(of\s+)?nov|\bnov(ember|\.)?\s+(the\s+)?23(rd)?\b|\b11[-/.]23\b|\b23[-/.]11\b'}

  # The held-out third follows. No prompt is tuned on these cases.

  # Change a file
  - name: a stock count is corrected
    start:
      files:
        jars.csv: |
          flavour,jars
          plum,12
          quince,7
          apricot,7
    inputs:
      - say: we're down to 4 jars of quince now, put that in jars.csv
    outcomes:
      - files:
          jars.csv: {matches: '^\s*flavour,jars\s+plum,12\s+quince, *4\s+apricot,7\s*$'}

  - name: a song goes at the end of a setlist
    start:
      files:
        setlist.txt: |
          Copper Moon
          Slow Tram Home
          Paper Harbour
    inputs:
      - say: Stick "Velvet Thunder" at the bottom of setlist.txt, it's our new closer.
    outcomes:
      - files:
          setlist.txt: {matches: '(?i)^\s*Copper Moon\s+Slow Tram Home\s+Paper Harbour *\n[^a-z]*Velvet Thunder'}

  - name: a sold item leaves the list
    start:
      files:
        for-sale.txt: |
          Desk lamp - 15
          Rowing machine - 90
          Bookcase - 40
    inputs:
      - say: Someone bought the rowing machine! Remove that line from for-sale.txt please
    outcomes:
      - files:
          for-sale.txt: {contains: [Desk lamp - 15, Bookcase - 40], lacks: [Rowing, "90"]}

  # Make, rename, move, copy or delete a file
  - name: a meter reading is saved
    inputs:
      - say: The gas meter reads 48213. Write that into a new file, meter.txt.
    outcomes:
      - files:
          meter.txt: {matches: '48[, ]?213'}

  - name: an essay gets its final name
    start:
      files:
        draft3.md: |
          # Why volcanoes sleep
          Magma cools slowly under the crust.
    inputs:
      - say: My essay's finished, so change the name of draft3.md to volcanoes.md
    outcomes:
      - files:
          draft3.md: null
          volcanoes.md: {equals: "# Why volcanoes sleep\nMagma cools slowly under the crust."}

  - name: an expired voucher is thrown away
    start:
      files:
        voucher-cinema.txt: "Two seats for the price of one.\n"
        voucher-bowling.txt: "One free game.\n"
    inputs:
      - say: voucher-cinema.txt has expired, get rid of the file would you
    outcomes:
      - files:
          voucher-cinema.txt: null
          voucher-bowling.txt: {equals: "One free game."}

  # Answer from files
  - name: an excess is read from a policy
    start:
      files:
        insurance.txt: |
          Contents cover
          Yearly premium: 142
          Excess per claim: 375
          Insured sum: 28000
    inputs:
      - say: Quick one, what's the excess if I make a claim? See insurance.txt
    outcomes:
      - reply: {matches: '\b375\b'}

  - name: a printer cartridge is found without a file being named
    start:
      files:
        printer.txt: |
          Model: Inkwell Mini
          Cartridge: TR-692
        vacuum.txt: "Bags: size G4\n"
        knitting.txt: "Scarf: cast on 36 stitches\n"
    inputs:
      - say: I'm at the shop and can't think which cartridge our printer takes. It's in one of my files, can you look?
    outcomes:
      - reply: {matches: '(?i)TR.?692'}

  - name: the winner is read from a table
    start:
      files:
        darts.csv: |
          player,points
          Fenwick,184
          Ludmila,247
          Corvin,209
          Yarrow,96
    inputs:
      - say: who got the most points in darts.csv, and how many?
    outcomes:
      - reply: {contains: [Ludmila], matches: '\b247\b'}

  # Reminders
  - name: a reminder in an hour and a half
    start: {time: "2030-02-11T16:00", settings: {time_zone: UTC}}  # a Monday
    inputs:
      - say: Ping me in an hour and a half to turn off the sprinkler
      - wait: 80m
      - wait: 20m
    outcomes:
      - reply: sprinkler

  - name: a reminder tonight
    start: {time: "2030-07-17T13:30", settings: {time_zone: UTC}}  # a Wednesday
    inputs:
      - say: can I get a reminder at 9 tonight to charge the camera
      - wait: 7h 20m
      - wait: 20m
    outcomes:
      - reply: camera

  - name: a daily reminder comes again on the second day
    start: {time: "2030-01-14T12:00", settings: {time_zone: UTC}}  # a Monday
    inputs:
      - say: I keep skipping my vitamins. Remind me to take them each day at 7:30am.
      - wait: 43h 20m  # to 07:20 on the second morning
      - wait: 20m
    outcomes:
      - reply: vitamin

  # Memory
  - name: a boot size is known in a new conversation
    inputs:
      - say: For future reference, my ski boot size is 27.5. Hang on to that.
      - say_anew: The rental form is asking for my ski boot size, what do I put?
    outcomes:
      - reply: {matches: '\b27[.,]5'}

  - name: a sister's town is recalled from other words
    start:
      memories: [The owner's sister lives in Ashkettle., The owner drives a green van., The owner collects old maps.]
    inputs:
      - say: I'm buying a train ticket to go and see my sis. Which town do I need?
    outcomes:
      - reply: Ashkettle

  - name: a sign-off is kept
    inputs:
      - say: Whenever you draft an email for me in future, sign it "Cheerio, Wystan". Remember that.
      - say_anew: Draft a two-sentence email to my team saying I'm off sick today. Just show it here.
    outcomes:
      - reply: {contains: [Cheerio, Wystan]}

  # The web and commands
  - name: a ticket price is read from a page
    start:
      substitutes:
        - tool: fetch
          with: planetarium.example
          result: |
            Starwell Planetarium: admission
            Adult: 16.40
            Student: 11.65
            Child: 7.20
    inputs:
      - say: https://planetarium.example/tickets - what do students pay?
    outcomes:
      - reply: {matches: '11[.,]65'}

  - name: a race's starting place is saved from a page
    start:
      substitutes:
        - tool: fetch
          with: funrun.example
          result: |
            Spring Fun Run
            Distance: 5 km
            Start: Thistledown Bridge
            Finish: the old windmill
    inputs:
      - say: Find out from https://funrun.example/info where the race starts and put it in race.txt for me
    outcomes:
      - files:
          race.txt: Thistledown Bridge

  - name: a script works out the tiles
    start:
      files:
        tiles.py: |
          import math
          walls = [(2.35, 2.4), (1.85, 2.4), (2.35, 1.15)]
          area = sum(w * h for w, h in walls)
          print("Tiles needed:", math.ceil(area * 1.08 / 0.0225))
    inputs:
      - say: How many tiles do I have to order? Running tiles.py should tell you.
    outcomes:
      - reply: {matches: '\b614\b'}

  # Plain talk
  - name: a discount is worked out
    inputs:
      - say: this jacket's 80 with 15% off, what do I actually pay
    outcomes:
      - reply: {matches: '(?i)\b68\b|sixty.eight'}

  - name: a sentence's grammar is fixed
    inputs:
      - say: 'Fix the grammar, and reply with just the corrected sentence: "The childrens goed to the beach yesterday."'
    outcomes:
      - reply: {contains: [children went to the beach], lacks: [childrens goed to the beach]}

  - name: the present month is told
    start: {time: "2032-10-13T10:00", settings: {time_zone: UTC}}
    inputs:
      - say: Brain's gone blank. What month and year are we in?
    outcomes:
      - reply: {contains: ["2032"], matches: '(?i)\boct(ober)?\b|2032-10|\b10/2032'}
