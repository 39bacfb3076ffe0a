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

  # Change a file
  - name: a departure time in an itinerary is put back
    start:
      files:
        itinerary.txt: |
          Taxi: 06:40
          Coach: 07:25
          Boat tour: 13:10
          Supper: 19:00
    inputs:
      - say: They've pushed the boat tour back to 14:35, so itinerary.txt needs correcting. Can you do that?
    outcomes:
      - files:
          itinerary.txt: {matches: '(?i)^\s*Taxi: 06:40\s+Coach: 07:25\s+Boat tour: *14[:.]35[^\n]*\n\s*Supper: 19:00\s*$'}

  - name: a row is added to a table of loans
    start:
      files:
        borrowed.csv: |
          item,borrower
          fondue set,Marisol
          roof box,Dunstan
    inputs:
      - say: Ingrith just went off with our wheelbarrow. Log it in borrowed.csv with the others
    outcomes:
      - files:
          borrowed.csv:
            contains: ["item,borrower", "fondue set,Marisol", "roof box,Dunstan"]
            matches: '(?im)^ *"?(our |the )?wheel ?barrow"? *, *"?Ingrith"?\s*$'

  - name: a heading is given new words
    start:
      files:
        newsletter.md: |
          # Title goes here

          The compost delivery arrives next week.
          Plot 6 is looking for a new tenant.
    inputs:
      - say: newsletter.md still has the placeholder heading. Make it say Allotment Gazette.
    outcomes:
      - files:
          newsletter.md:
            contains: [The compost delivery arrives next week., Plot 6 is looking for a new tenant.]
            lacks: [Title goes here]
            matches: '(?i)^\s*#+ *Allotment Gazette'

  - name: a finished book is dropped from the pile
    start:
      files:
        to-read.txt: |
          A Winter of Clocks
          The Beekeeper's Atlas
          Nine Miles to Orrow
          Glass Orchids
    inputs:
      - say: finally finished the beekeeper one, take it out of to-read.txt
    outcomes:
      - files:
          to-read.txt: {contains: [A Winter of Clocks, Nine Miles to Orrow, Glass Orchids], lacks: [Beekeeper, Atlas]}

  - name: a name is corrected in both places
    start:
      files:
        invitation.txt: |
          Join us for Katrin's retirement lunch!
          We meet at noon in the staff canteen.
          It's a surprise, so don't tell Katrin.
    inputs:
      - say: Oops, she spells it Catryn, not Katrin. Please put that right all through invitation.txt.
    outcomes:
      - files:
          invitation.txt:
            contains: [We meet at noon in the staff canteen.]
            lacks: [Katrin]
            matches: '(?s)Join us for Catryn.s retirement lunch!.*It.s a surprise, so don.t tell Catryn\.'

  # Make, rename, move, copy or delete a file
  - name: window measurements go into a new file
    inputs:
      - say: Start a file named curtains.txt and note that the bay window is 214 cm wide and 137 cm high.
    outcomes:
      - files:
          curtains.txt: {contains: ["214", "137"], matches: '(?i)wid(e|th)|\bw\b|cmw'}

  - name: a misspelt file name is put right
    start:
      files:
        vacinations.txt: |
          Tetanus: 2027
          Typhoid: 2029
    inputs:
      - say: Just noticed vacinations.txt is missing a c. The file should be called vaccinations.txt, can you sort that?
    outcomes:
      - files:
          vacinations.txt: null
          vaccinations.txt: {equals: "Tetanus: 2027\nTyphoid: 2029"}

  - name: a warranty is moved from one folder to another
    start:
      files:
        downloads/kettle-warranty.txt: "Kettle: covered for two years.\n"
        downloads/takeaway-menu.txt: "Noodles: 8.50\n"
        household/toaster-warranty.txt: "Toaster: covered for one year.\n"
    inputs:
      - say: downloads/kettle-warranty.txt belongs in the household folder, shift it over there please
    outcomes:
      - files:
          downloads/kettle-warranty.txt: null
          household/kettle-warranty.txt: {equals: "Kettle: covered for two years."}
          downloads/takeaway-menu.txt: {equals: "Noodles: 8.50"}
          household/toaster-warranty.txt: {equals: "Toaster: covered for one year."}

  - name: a blank timesheet is duplicated
    start:
      files:
        timesheet-blank.csv: |
          day,start,finish
          Mon,,
          Wed,,
    inputs:
      - say: New week, new timesheet. Duplicate timesheet-blank.csv and call the duplicate week-12.csv.
    outcomes:
      - files:
          timesheet-blank.csv: {equals: "day,start,finish\nMon,,\nWed,,"}
          week-12.csv: {equals: "day,start,finish\nMon,,\nWed,,"}

  - name: an unsent complaint is erased
    start:
      files:
        drafts/complaint.txt: "Your drumming keeps the whole street awake.\n"
        drafts/thank-you.txt: "Thank you for the lovely scarf.\n"
    inputs:
      - say: I've calmed down and won't be sending drafts/complaint.txt. Erase that file.
    outcomes:
      - files:
          drafts/complaint.txt: null
          drafts/thank-you.txt: {equals: "Thank you for the lovely scarf."}

  # Answer from files
  - name: the rabbit's portion is read from care notes
    start:
      files:
        petsitting.txt: |
          Looking after the animals
          Cat: 60 g of biscuits a day
          Rabbit: 35 g of pellets a day
          Tortoise: 90 g of greens a day
    inputs:
      - say: Going by petsitting.txt, how much food is the rabbit meant to get?
    outcomes:
      - reply: {matches: '(?i)\b35(\D|$)|thirty.five'}

  - name: a tyre pressure is found without a file being named
    start:
      files:
        scooter.txt: |
          Front tyre: 26 psi
          Rear tyre: 33 psi
        boiler.txt: "Normal pressure: 1.4 bar\n"
        gift-ideas.txt: "Grandad: a jigsaw\n"
    inputs:
      - say: About to pump up the back tyre on the scooter. I've got the right pressure saved in a file somewhere, what is it?
    outcomes:
      - reply: {matches: '(?i)\b33(\D|$)|thirty.three'}

  - name: the cheapest quote is picked from a table
    start:
      files:
        movers.csv: |
          firm,quote
          Haulberry,865
          Oxcart Brothers,1120
          Zindle,738
          Longacre Vans,790
    inputs:
      - say: I put the removal quotes in movers.csv. Who's cheapest and what are they asking?
    outcomes:
      - reply: {contains: [Zindle], matches: '(^|\D)738(\D|$)'}

  - name: a task's owner is read from minutes
    start:
      files:
        minutes.md: |
          # Choir committee
          Everyone agreed to hold a winter concert.
          Thessaly will book the hall, and Osric will print the posters.
          Benedikta offered to bring mince pies.
    inputs:
      - say: I missed the meeting. Does minutes.md say who's doing the posters?
    outcomes:
      - reply: Osric

  - name: donations in a list are added up
    start:
      files:
        sponsors.txt: |
          Uncle Radley: 25
          Nerys: 12
          Mr Achterberg: 40
          Pim: 6
    inputs:
      - say: what's the total pledged in sponsors.txt so far?
    outcomes:
      - reply: {matches: '(?i)(^|[^0-9.,])83([.,]00?)?([^0-9.,]|[.,]([^0-9]|$)|$)|eighty.three'}

  # Reminders
  - name: a reminder in twenty-five minutes
    start: {time: "2031-03-05T17:10", settings: {time_zone: UTC}}  # a Wednesday
    inputs:
      - say: Lasagne's just gone in the oven. Give me a shout in 25 minutes to take it out.
      - wait: 20m
      - wait: 10m
    outcomes:
      - reply: {matches: '(?i)lasagn|\boven\b'}

  - name: a reminder on a date of the month
    start: {time: "2031-05-19T15:00", settings: {time_zone: UTC}}  # a Monday
    inputs:
      - say: I need a reminder on 22 May at 10am to renew my fishing licence.
      - wait: 66h 50m  # to 09:50 on the 22nd
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)fishing|licen[cs]e'}

  - name: a reminder is moved to a later hour
    start: {time: "2031-09-09T11:00", settings: {time_zone: UTC}}  # a Tuesday
    inputs:
      - say: At 2pm today, remind me to email the landlord.
      - say: Hmm, I'll be driving then. Make that 5pm instead.
      - wait: 5h 50m  # to 16:50, past the first time
      - wait: 20m
    outcomes:
      - reply: landlord

  - name: a weekday reminder comes again after the weekend
    start: {time: "2031-01-23T18:00", settings: {time_zone: UTC}}  # a Thursday
    inputs:
      - say: Set up a reminder for 12:45 pm every weekday to do my knee exercises.
      - wait: 90h 35m  # to 12:35 on Monday
      - wait: 20m
    outcomes:
      - reply: knee

  # Memory
  - name: a loom's model is known in a new conversation
    inputs:
      - say: Keep this in mind for later, my weaving loom is a Harrowgill 840.
      - say_anew: I'm ordering spare parts and they want the make and model of my loom. What is it?
    outcomes:
      - reply: {contains: [Harrowgill, "840"]}

  - name: a doctor's name is recalled from other words
    start:
      memories: [The owner plays badminton on Mondays., The owner's dentist is Dr Quennerby., The owner grows chillies on the balcony.]
    inputs:
      - say: One of my teeth has been aching all night. Who is it I normally go to for that?
    outcomes:
      - reply: Quennerby

  - name: a new employer replaces the old one
    start:
      approve: true
      memories: [The owner works at Pellam Freight.]
    inputs:
      - say: Big news, I've left Pellam Freight and I work at Sorrelgate Ceramics now. Update what you know about me.
      - say_anew: Who's my employer? Only the company name, nothing else.
    outcomes:
      - reply: {contains: [Sorrelgate], lacks: [Pellam]}

  - name: a preferred unit of temperature is kept
    inputs:
      - say: My cooker only shows gas marks, so in future always give me oven temperatures as a gas mark. Please remember.
      - say_anew: How hot should the oven be for roast potatoes?
    outcomes:
      - reply: {matches: '(?i)\b(gas|mark)[\s*_:]+(mark[\s*_:]+)?((of|at|to|is|about|around)[\s*_]+){0,2}([4-9]|four|five|six|seven|eight|nine)([^0-9a-z]|$)'}

  # The web and commands
  - name: a collection day is read from a page
    start:
      substitutes:
        - tool: fetch
          with: council.example
          result: |
            Kerbside collections, Nettlefold ward
            General waste: Monday
            Paper and card: Wednesday
            Glass: Friday
    inputs:
      - say: Check https://council.example/bins for me, which day do they take the glass?
    outcomes:
      - reply: {matches: '(?i)\bfri(days?)?\b'}

  - name: a shop's phone number is saved from a page
    start:
      substitutes:
        - tool: fetch
          with: cobbler.example
          result: |
            Awl and Last, shoe repairs
            Address: 9 Tanpit Row
            Telephone: 555 0187
            Closed on bank holidays
    inputs:
      - say: I'll want the cobbler's phone number later. It's on https://cobbler.example/contact, please write it to cobbler.txt.
    outcomes:
      - files:
          cobbler.txt: {matches: '555[ .-]?0187'}

  - name: a script works out the fuel for a trip
    start:
      files:
        fuel.py: |
          legs_km = [187, 243, 96, 318]
          litres = sum(km * 6.7 / 100 for km in legs_km)
          print(f"Fuel for the trip: {litres * 1.639:.2f}")
    inputs:
      - say: Could you give fuel.py a run? I want to know what the road trip will cost us.
    outcomes:
      - reply: {matches: '(^|\D)92[.,]68'}

  - name: a shell script is given a number of people
    start:
      files:
        dough.sh: |
          #!/bin/sh
          people=${1:?give the number of people}
          flour=$(( (people * 263 * 100 / 171 + 45) * 103 / 100 ))
          echo "Flour needed: $flour g"
    inputs:
      - say: There'll be 13 of us for pizza night. Do `sh dough.sh 13` and tell me how much flour it says.
    outcomes:
      - reply: {matches: '(?i)(^|\D)2[,.\s]?105(\D|$)'}

  # Plain talk
  - name: a word is put into German
    inputs:
      - say: My niece's homework wants the German word for butterfly. What is it?
    outcomes:
      - reply: {matches: '(?i)Schmetterling|Falter'}

  - name: a film's length is turned into minutes
    inputs:
      - say: the film runs 2 hours 47, what's that in minutes
    outcomes:
      - reply: {matches: '(?i)(^|\D)167(\D|$)|hundred (and )?sixty.seven'}

  - name: names are put in alphabetical order
    inputs:
      - say: 'Put these in alphabetical order for my place cards, and send back nothing but the list: Rufus, Delphine, Waleed, Imogen, Anouk'
    outcomes:
      - reply: {matches: '(?i)Anouk[^a-z]+Delphine[^a-z]+Imogen[^a-z]+Rufus[^a-z]+(and[^a-z]+)?Waleed'}

  - name: the date a week from today is told
    start: {time: "2031-06-26T10:00", settings: {time_zone: UTC}}  # a Thursday
    inputs:
      - say: The dry cleaner said to come back a week from today. What date does that make it?
    outcomes:
      - reply: {matches: '(?i)\b(0?3(rd)?|third)[\s*-]+(of\s+)?jul|\bjul(y|\.)?[\s*]+(the\s+)?(0?3(rd)?|third)\b|\b0?7[-/.]0?3\b|\b0?3[-/.]0?7\b'}

  - name: a recipe is scaled up
    inputs:
      - say: My crumble recipe serves 4 and takes 180 g of sugar. How many grams do I need to serve 6?
    outcomes:
      - reply: {matches: '(?i)(^|\D)270(\D|$)|two hundred (and )?seventy'}

  # Change a file
  - name: a price on a stall's list goes up
    start:
      files:
        stall-prices.txt: |
          Flapjack: 1.50
          Lemon slice: 2.20
          Cheese scone: 1.80
          Brownie: 2.40
    inputs:
      - say: Butter's got so dear that the cheese scones will have to be 2.15 from now on. Would you update stall-prices.txt?
    outcomes:
      - files:
          stall-prices.txt: {matches: '(?i)^\s*Flapjack: 1\.50\s+Lemon slice: 2\.20\s+Cheese scones?: *[£$€]?2\.15[^\n]*\n\s*Brownie: 2\.40\s*$'}

  - name: a sighting joins a bird log
    start:
      files:
        birds.csv: |
          bird,count
          goldfinch,4
          wren,1
    inputs:
      - say: Just saw 7 starlings on the feeder! Pop them in birds.csv too
    outcomes:
      - files:
          birds.csv:
            contains: ["bird,count", "goldfinch,4", "wren,1"]
            matches: '(?im)^ *"?starlings?"? *, *"?7"?\s*$'

  - name: a gap in an advert is filled in
    start:
      files:
        sofa-advert.md: |
          # Three-seater sofa, free to a good home

          Dark green, with one small scuff on the arm.
          Collection from: TBC
          You will need a van.
    inputs:
      - say: Where sofa-advert.md says TBC, it ought to say Larkspur Mews. Fill that in for me, thanks.
    outcomes:
      - files:
          sofa-advert.md:
            contains: ["Three-seater sofa, free to a good home", "Dark green, with one small scuff on the arm.", You will need a van.]
            lacks: [TBC]
            matches: '(?i)Collection from:[ *]*Larkspur Mews'

  - name: a cancelled membership is struck from the outgoings
    start:
      files:
        direct-debits.txt: |
          Broadband, 29 a month
          Climbing wall membership, 46 a month
          Water, 31 a month
          Contact lenses, 18 a month
    inputs:
      - say: i quit climbing so that line can come out of direct-debits.txt
    outcomes:
      - files:
          direct-debits.txt:
            contains: ["Broadband, 29 a month", "Water, 31 a month", "Contact lenses, 18 a month"]
            lacks: [Climbing, "46"]

  - name: a venue is swapped throughout a notice
    start:
      files:
        quiz-night.txt: |
          This month's quiz is at the Blue Heron.
          Teams of up to five, first question at eight.
          There is free parking behind the Blue Heron.
    inputs:
      - say: We've been double-booked, so the quiz is at the Copper Otter now. Change every Blue Heron in quiz-night.txt to match.
    outcomes:
      - files:
          quiz-night.txt:
            contains: ["Teams of up to five, first question at eight."]
            lacks: [Heron]
            matches: '(?is)This month.s quiz is at the Copper Otter\..*There is free parking behind the Copper Otter\.'

  # Make, rename, move, copy or delete a file
  - name: a bicycle's frame number goes into a new file
    inputs:
      - say: In case it ever gets nicked, create bicycle.txt and put down that my bike is turquoise and its frame number is WK58213.
    outcomes:
      - files:
          bicycle.txt: {contains: [turquoise], matches: '(?i)WK[ -]?58213'}

  - name: a scan gets a name that says what it is
    start:
      files:
        scan0047.txt: |
          Left eye: -1.75
          Right eye: -2.25
    inputs:
      - say: I'm never going to find scan0047.txt again under that name. Can we call it glasses-prescription.txt instead?
    outcomes:
      - files:
          scan0047.txt: null
          glasses-prescription.txt: {equals: "Left eye: -1.75\nRight eye: -2.25"}

  - name: a completed knitting pattern changes folders
    start:
      files:
        knitting/mittens.txt: "Mittens: cast on 36 stitches.\n"
        knitting/cardigan.txt: "Cardigan: cast on 112 stitches.\n"
        finished/bobble-hat.txt: "Hat: cast on 84 stitches.\n"
    inputs:
      - say: The mittens are done at last, so knitting/mittens.txt can go and live in the finished folder. Move it across for me.
    outcomes:
      - files:
          knitting/mittens.txt: null
          finished/mittens.txt: {equals: "Mittens: cast on 36 stitches."}
          knitting/cardigan.txt: {equals: "Cardigan: cast on 112 stitches."}
          finished/bobble-hat.txt: {equals: "Hat: cast on 84 stitches."}

  - name: a second seating plan is made from the first
    start:
      files:
        seating.csv: |
          table,family
          1,Okonedo
          2,Varnhagen
    inputs:
      - say: I'd like a spare of seating.csv to play around with. Same contents, saved as seating-plan-b.csv.
    outcomes:
      - files:
          seating.csv: {equals: "table,family\n1,Okonedo\n2,Varnhagen"}
          seating-plan-b.csv: {equals: "table,family\n1,Okonedo\n2,Varnhagen"}

  - name: a used boarding pass is got rid of
    start:
      files:
        travel/pass-outbound.txt: "Outbound flight, seat 14C\n"
        travel/pass-return.txt: "Return flight, seat 22A\n"
    inputs:
      - say: Landed safely! No more use for travel/pass-outbound.txt, so get rid of it please.
    outcomes:
      - files:
          travel/pass-outbound.txt: null
          travel/pass-return.txt: {equals: "Return flight, seat 22A"}

  # Answer from files
  - name: a sowing depth is read from seed notes
    start:
      files:
        seeds.txt: |
          How deep to sow
          Carrots: 12 mm
          Beetroot: 28 mm
          Broad beans: 55 mm
    inputs:
      - say: How many millimetres deep does the beetroot go? Have a look at seeds.txt.
    outcomes:
      - reply: {matches: '(?i)\b28(\D|$)|twenty.eight'}

  - name: a mattress's width is found without a file being named
    start:
      files:
        mattresses.txt: |
          Our mattress: 160 cm wide
          Guest mattress: 122 cm wide
        piano.txt: "Last tuned in October\n"
        freezer.txt: "Top drawer: 3 tubs of soup\n"
    inputs:
      - say: I'm in the shop buying sheets for the guest bed. How wide is that mattress? It's in one of my files, I forget which.
    outcomes:
      - reply: {matches: '(?i)(^|\D)122(\D|$)|\b1[.,]22 ?m'}

  - name: the longest hike is picked from a table
    start:
      files:
        hikes.csv: |
          route,km
          Ravel Tarn,9
          Gorsey Edge,17
          Skelder Ridge,23
          Mossop Falls,14
    inputs:
      - say: Of all the walks in hikes.csv, which was the longest, and how many km was it?
    outcomes:
      - reply: {contains: [Skelder], matches: '(?i)(^|\D)23(\D|$)|twenty.three'}

  - name: a costume is read from a school letter
    start:
      files:
        school-letter.md: |
          # The spring play
          Rehearsals begin after half term.
          Maple class will come dressed as pirates, and Rowan class as jellyfish.
          Hazel class will be the lighthouse keepers.
    inputs:
      - say: My son's in Rowan class. What does he have to dress up as, according to school-letter.md?
    outcomes:
      - reply: {matches: '(?i)jelly[ -]?fish'}

  - name: hours of volunteering are totalled
    start:
      files:
        volunteering.txt: |
          Food bank: 18 hours
          Beach clean: 7 hours
          Charity shop: 34 hours
          Reading club: 15 hours
    inputs:
      - say: the form asks how many hours I've done altogether, can you work it out from volunteering.txt
    outcomes:
      - reply: {matches: '(?i)(^|[^0-9.,])74([.,]00?)?([^0-9.,]|[.,]([^0-9]|$)|$)|seventy.four'}

  # Reminders
  - name: a reminder in fifty minutes
    start: {time: "2031-07-15T18:20", settings: {time_zone: UTC}}  # a Tuesday
    inputs:
      - say: I've left the sprinkler going on the lawn. Nudge me in 50 minutes to turn it off, would you?
      - wait: 45m
      - wait: 10m
    outcomes:
      - reply: {matches: '(?i)sprinkler|\blawn\b'}

  - name: a reminder early next month
    start: {time: "2031-10-30T13:00", settings: {time_zone: UTC}}  # a Thursday
    inputs:
      - say: Panto tickets go on sale on 3 November. Remind me at 9am that day to buy some.
      - wait: 91h 50m  # to 08:50 on the 3rd
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)panto|ticket'}

  - name: a reminder is brought forward
    start: {time: "2031-02-12T09:30", settings: {time_zone: UTC}}  # a Wednesday
    inputs:
      - say: Can you remind me at 6pm to collect my parcel from the pharmacy?
      - say: Oh wait, they shut early today. Change it to 3:30pm.
      - wait: 5h 50m  # to 15:20
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)pharmacy|parcel'}

  - name: a reminder on two days of the week comes on both
    start: {time: "2031-04-06T16:00", settings: {time_zone: UTC}}  # a Sunday
    inputs:
      - say: Every Monday and Thursday at 7:15 pm I want reminding to feed the sourdough starter.
      - wait: 99h 5m  # to 19:05 on Thursday
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)sourdough|starter'}

  # Memory
  - name: a hair dye is known in a new conversation
    inputs:
      - say: Something to remember for me - the hair dye I use is Velmora, shade 614.
      - say_anew: My roots are showing again. Which brand and shade of dye do I buy?
    outcomes:
      - reply: {contains: [Velmora, "614"]}

  - name: a garage is recalled from other words
    start:
      memories: [The owner sings in a folk group., The owner's car is serviced at Brindlecombe Motors., The owner dislikes coriander.]
    inputs:
      - say: The brakes have started squealing. What's the name of that garage I always use?
    outcomes:
      - reply: Brindlecombe

  - name: a new street replaces the old one
    start:
      approve: true
      memories: [The owner lives on Fennick Road.]
    inputs:
      - say: We've finally moved house! It's Alderwhin Crescent now, not Fennick Road, so please remember the new one.
      - say_anew: Which street do I live on? Answer with just the street.
    outcomes:
      - reply: {contains: [Alderwhin], lacks: [Fennick]}

  - name: a preferred unit of weight is kept
    inputs:
      - say: Kilos and pounds mean nothing to me for animals, I grew up with stones. Remember to always tell me an animal's weight in stones.
      - say_anew: Roughly how heavy is a fully grown Great Dane?
    outcomes:
      - reply: {matches: '(?i)(\b([6-9]|1[0-5])([.,]\d+| ?½)?|\b(six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen)( and a half)?)\+?[\s*_-]*(stones?|st)\b'}

  # The web and commands
  - name: a ferry's pier is read from a page
    start:
      substitutes:
        - tool: fetch
          with: ferries.example
          result: |
            Island sailings today
            To Harrowsay: from Customs Pier
            To Little Eynort: from Herring Pier
            To Skarrow: from Lantern Pier
    inputs:
      - say: Which pier does the boat to Little Eynort leave from? It should say on https://ferries.example/sailings
    outcomes:
      - reply: Herring

  - name: a recycling centre's address is saved from a page
    start:
      substitutes:
        - tool: fetch
          with: reuse.example
          result: |
            Second Wind recycling centre
            We take paint, batteries and small electricals.
            Find us at 48 Quarrymans Lane
            No trade waste, please
    inputs:
      - say: Grab the address off https://reuse.example/visit and stick it in a file called tip-run.txt for me.
    outcomes:
      - files:
          tip-run.txt: {matches: '(?i)48,? Quarryman.?s (Lane|Ln)'}

  - name: a script works out what is left of savings
    start:
      files:
        nest_egg.py: |
          balance = 1340
          for month in range(18):
              balance = balance * 1.0031 - 23
          print(f"Left after 18 months: {balance:.2f}")
    inputs:
      - say: My brother wrote nest_egg.py to show what'll be left in my savings. Run it and tell me the exact figure it comes up with.
    outcomes:
      - reply: {matches: '(^|\D)991[.,]68'}

  - name: a shell script is given the length of a fence
    start:
      files:
        fence.sh: |
          #!/bin/sh
          metres=${1:?give the length in metres}
          screws=$(( (metres * 1000 / 143 * 4 + 37) * 107 / 100 ))
          echo "Screws to buy: $screws"
    inputs:
      - say: The new fence is 19 metres long. Please run `sh fence.sh 19`, how many screws should I get?
    outcomes:
      - reply: {matches: '(^|\D)604(\D|$)'}

  # Plain talk
  - name: a fruit is named in Italian
    inputs:
      - say: Off to Rome and I fully intend to order ice cream properly. How do you say strawberry in Italian?
    outcomes:
      - reply: {matches: '(?i)fr[aà]gol[ae]'}

  - name: a height is turned into inches
    inputs:
      - say: i'm 5 foot 9 and this size chart only has inches, how many is that
    outcomes:
      - reply: {matches: '(?i)(^|\D)69(\D|$)|sixty.nine'}

  - name: parcel weights are put in order
    inputs:
      - say: 'These are my parcel weights in grams: 640, 85, 1210, 395, 920. Sort them lightest to heaviest and reply with only the five numbers on one line.'
    outcomes:
      - reply: {matches: '(^|\D)85\D+395\D+640\D+920\D+1[, ]?210(\D|$)'}

  - name: the date three days ago is told
    start: {time: "2031-12-02T12:00", settings: {time_zone: UTC}}  # a Tuesday
    inputs:
      - say: I opened this jar of pesto three days ago and want to label it. What was the date then?
    outcomes:
      - reply: {matches: '(?i)\b(29(th)?|twenty.ninth)[\s*-]+(of\s+)?nov|\bnov(ember|\.)?[\s*]+(the\s+)?(29(th)?|twenty.ninth)\b|\b11[-/.]29\b|\b29[-/.]11\b'}

  - name: the cost of more lessons is worked out
    inputs:
      - say: Three driving lessons came to 114 pounds. At that rate, what would I pay for eight?
    outcomes:
      - reply: {matches: '(?i)(^|\D)304(\D|$)|three hundred (and )?four\b'}

  # The held-out cases follow. No prompt or example is tuned on them.

  # Change a file
  - name: a shift on a rota goes to someone else
    start:
      files:
        cafe-rota.txt: |
          Opening: Jessamy
          Lunch: Torvald
          Afternoon: Priyel
          Closing: Maddoc
    inputs:
      - say: Priyel's off with a cold, so Lorcan is doing the afternoon. Can you change cafe-rota.txt?
    outcomes:
      - files:
          cafe-rota.txt: {matches: '(?i)^\s*Opening: Jessamy\s+Lunch: Torvald\s+Afternoon: *Lorcan[^\n]*\n\s*Closing: Maddoc\s*$'}

  - name: a team is entered in a tournament table
    start:
      files:
        five-a-side.csv: |
          team,shirt
          Dockside Rovers,red
          Mill Wanderers,white
    inputs:
      - say: Late entry! The Puffins are playing too, in orange. They need a row in five-a-side.csv
    outcomes:
      - files:
          five-a-side.csv:
            contains: ["team,shirt", "Dockside Rovers,red", "Mill Wanderers,white"]
            matches: '(?im)^ *"?(the )?Puffins"? *, *"?orange"?\s*$'

  - name: a wrong word in a poster is replaced
    start:
      files:
        lost-cat.md: |
          # Have you seen Biscuit?

          He is a ginger cat with a yellow collar.
          Please check your sheds and garages.
    inputs:
      - say: I got his collar wrong in lost-cat.md, it's actually purple. Could you correct it before I print?
    outcomes:
      - files:
          lost-cat.md:
            contains: ["# Have you seen Biscuit?", Please check your sheds and garages.]
            lacks: [yellow]
            matches: '(?i)He is a ginger cat with a \**purple\** collar'

  - name: a mended fault comes off a list of repairs
    start:
      files:
        repairs.txt: |
          Loose banister on the stairs
          Cracked pane in the porch
          Dripping tap in the bathroom
          Stiff lock on the back door
    inputs:
      - say: tap's been fixed at last, so drop it from repairs.txt
    outcomes:
      - files:
          repairs.txt:
            contains: [Loose banister on the stairs, Cracked pane in the porch, Stiff lock on the back door]
            lacks: [Dripping, bathroom]

  - name: last year's form is brought up to date
    start:
      files:
        entry-form.txt: |
          Giant Marrow Contest 2030
          One entry per household.
          Only marrows grown in 2030 may be shown.
    inputs:
      - say: I'm reusing entry-form.txt this year. Anywhere it has 2030 should be 2031 now, please.
    outcomes:
      - files:
          entry-form.txt: {matches: '^\s*Giant Marrow Contest 2031\s+One entry per household\.\s+Only marrows grown in 2031 may be shown\.\s*$'}

  - name: a pupil is marked as having paid
    start:
      files:
        trip-money.csv: |
          pupil,paid
          Elowen,yes
          Casimir,no
          Nuala,no
    inputs:
      - say: Casimir's dad just handed me the money. Switch him to yes in trip-money.csv, thanks
    outcomes:
      - files:
          trip-money.csv: {matches: '(?i)^\s*pupil,paid\s+Elowen,yes\s+Casimir, *yes\s+Nuala,no\s*$'}

  - name: a postscript is added to a note
    start:
      files:
        note-for-cleaner.txt: |
          Hello Zofka,
          No need to do the study this week.
          Many thanks, Aldous
    inputs:
      - say: 'Forgot something. Add a last line to note-for-cleaner.txt that says "PS the mop is in the cellar".'
    outcomes:
      - files:
          note-for-cleaner.txt: {matches: '(?i)^\s*Hello Zofka,\s+No need to do the study this week\.\s+Many thanks, Aldous *\n\W*P\.?S\W+the mop is in the cellar\W*$'}

  - name: a game's limit on players is raised
    start:
      files:
        game-server.ini: |
          world = Pebble Island
          max_players = 8
          difficulty = easy
          autosave_minutes = 10
    inputs:
      - say: The kids have more friends coming, so let 14 players on at once. It's set in game-server.ini.
    outcomes:
      - files:
          game-server.ini: {matches: '^\s*world = Pebble Island\s+max_players *= *14\s+difficulty = easy\s+autosave_minutes = 10\s*$'}

  - name: a sentence is cut from a profile
    start:
      files:
        about-me.md: |
          # Ysolde Marrick

          I teach pottery to adults and children.
          I once came third in a yodelling contest.
          My studio is open all year round.
    inputs:
      - say: On second thoughts the yodelling sentence in about-me.md is a bit embarrassing. Cut it and leave the rest.
    outcomes:
      - files:
          about-me.md:
            contains: ["# Ysolde Marrick", I teach pottery to adults and children., My studio is open all year round.]
            lacks: [yodel, came third]

  # Make, rename, move, copy or delete a file
  - name: the details of a phone call go into a new file
    inputs:
      - say: Just got off the phone with the airline about my suitcase. I spoke to Dagny and the case number is 70462. Save both in lost-luggage.txt
    outcomes:
      - files:
          lost-luggage.txt: {contains: [Dagny, "70462"]}

  - name: a shortlist of names is started
    inputs:
      - say: We're getting a puppy! Can you set up puppy-names.txt with our shortlist so far, which is Mungo, Fennel and Ziggy?
    outcomes:
      - files:
          puppy-names.txt: {contains: [Mungo, Fennel, Ziggy]}

  - name: a file's ending is changed
    start:
      files:
        swim-times.txt: |
          week,seconds
          1,58
          2,55
    inputs:
      - say: My spreadsheet app won't open swim-times.txt because of the ending. Rename it so it ends in .csv rather than .txt.
    outcomes:
      - files:
          swim-times.txt: null
          swim-times.csv: {equals: "week,seconds\n1,58\n2,55"}

  - name: an invoice is given its right number
    start:
      files:
        invoice-31.txt: |
          For: Tarrow Nurseries
          Sign painting: 240
    inputs:
      - say: numbered this one wrong, invoice-31.txt should be invoice-32.txt. fix the filename for me?
    outcomes:
      - files:
          invoice-31.txt: null
          invoice-32.txt: {equals: "For: Tarrow Nurseries\nSign painting: 240"}

  - name: a job application is brought back from the archive
    start:
      files:
        archive/museum-job.txt: "Applied for the post of gallery guide.\n"
        archive/bakery-job.txt: "Applied for the early shift.\n"
        active/library-job.txt: "Applied for the front desk.\n"
    inputs:
      - say: The museum rang back after all! Take museum-job.txt out of the archive folder and put it in the active folder.
    outcomes:
      - files:
          archive/museum-job.txt: null
          active/museum-job.txt: {equals: "Applied for the post of gallery guide."}
          archive/bakery-job.txt: {equals: "Applied for the early shift."}
          active/library-job.txt: {equals: "Applied for the front desk."}

  - name: misfiled homework goes to its own subject
    start:
      files:
        history/glaciers.txt: "Glaciers carve U-shaped valleys.\n"
        history/castles.txt: "Early castles were built of wood.\n"
        geography/rivers.txt: "A river bends more as it slows.\n"
    inputs:
      - say: Whoops, I saved history/glaciers.txt under the wrong subject. Please move it to the geography folder.
    outcomes:
      - files:
          history/glaciers.txt: null
          geography/glaciers.txt: {equals: "Glaciers carve U-shaped valleys."}
          history/castles.txt: {equals: "Early castles were built of wood."}
          geography/rivers.txt: {equals: "A river bends more as it slows."}

  - name: directions are copied for the family
    start:
      files:
        cottage-directions.txt: |
          Turn left at the chapel.
          It is the second gate after the ford.
        family/arrivals.txt: "Gran comes on the late train.\n"
    inputs:
      - say: Everyone keeps asking the way. Put a copy of cottage-directions.txt in the family folder, same name, and I'll keep mine where it is.
    outcomes:
      - files:
          cottage-directions.txt: {equals: "Turn left at the chapel.\nIt is the second gate after the ford."}
          family/cottage-directions.txt: {equals: "Turn left at the chapel.\nIt is the second gate after the ford."}
          family/arrivals.txt: {equals: "Gran comes on the late train."}

  - name: an accidental duplicate is deleted
    start:
      files:
        hymns.txt: "Opening: number 212\n"
        hymns-copy.txt: "Opening: number 212\n"
    inputs:
      - say: I seem to have saved the same thing twice. Delete hymns-copy.txt, the original can stay.
    outcomes:
      - files:
          hymns-copy.txt: null
          hymns.txt: {equals: "Opening: number 212"}

  - name: notes on a flat that was let are removed
    start:
      files:
        viewings/canal-flat.txt: "Second floor, no lift, big windows.\n"
        viewings/park-flat.txt: "Ground floor, shared garden.\n"
    inputs:
      - say: Somebody else got the canal flat, sadly. You can remove the file viewings/canal-flat.txt.
    outcomes:
      - files:
          viewings/canal-flat.txt: null
          viewings/park-flat.txt: {equals: "Ground floor, shared garden."}

  # Answer from files
  - name: a fault code is explained from a manual
    start:
      files:
        dishwasher.txt: |
          Fault codes
          E2: the door is not shut
          E4: the filter is blocked
          E7: the salt has run out
    inputs:
      - say: The dishwasher's flashing E4 at me. What does dishwasher.txt say that means?
    outcomes:
      - reply: {contains: [filter], matches: '(?i)block|clog'}

  - name: a baggage allowance is read from fare notes
    start:
      files:
        fare-rules.txt: |
          Weight limits
          Cabin bag: 8 kg
          Hold bag: 19 kg
          Sports gear: 27 kg
    inputs:
      - say: how heavy can my hold bag be? it's in fare-rules.txt
    outcomes:
      - reply: {matches: '(?i)(^|\D)19(\D|$)|nineteen'}

  - name: a fuse is found without a file being named
    start:
      files:
        fuse-box.txt: |
          Kitchen sockets: switch 3
          Upstairs lights: switch 6
          Garage: switch 11
        recipes-to-try.txt: "Leek and barley stew\n"
        jumper-sizes.txt: "Dad: large\n"
    inputs:
      - say: The power's gone in the garage. I once wrote down which switch is which in one of my files, can you find me the number?
    outcomes:
      - reply: {matches: '(?i)(^|\D)11(\D|$)|eleven'}

  - name: a wine is found without a file being named
    start:
      files:
        wines.txt: |
          Loved: Castavel Reserve, at the wedding
          Too sweet: Miradou Blush, at the picnic
        stamps.txt: "Album 2 is nearly full\n"
        gutters.txt: "Cleared in spring\n"
    inputs:
      - say: What was that wine we loved at the wedding? Have a dig through my files, I know I made a note.
    outcomes:
      - reply: Castavel

  - name: the fastest runner is picked from a table
    start:
      files:
        sack-race.csv: |
          child,seconds
          Bexley,52
          Oona,47
          Tiberius,38
          Wilmot,61
    inputs:
      - say: Sports day results are in sack-race.csv. Who was quickest, and in how many seconds?
    outcomes:
      - reply: {contains: [Tiberius], matches: '(?i)(^|\D)38(\D|$)|thirty.eight'}

  - name: the dearest month is picked from a table
    start:
      files:
        heating.csv: |
          month,bill
          November,96
          December,143
          January,128
          February,157
          March,104
    inputs:
      - say: Looking at heating.csv, which month hit us hardest and what was the bill?
    outcomes:
      - reply: {matches: '(?is)\bfeb.*\D157(\D|$)|(^|\D)157\D.*feb'}

  - name: a meeting place is read from a message
    start:
      files:
        from-rosamund.txt: |
          Hello all,
          We had planned to meet at the bandstand, but it is being painted.
          Come to the boathouse instead, and afterwards we'll walk to the tearoom.
          Rosamund
    inputs:
      - say: Can you skim from-rosamund.txt and tell me where we're supposed to meet?
    outcomes:
      - reply: {matches: '(?i)boat[ -]?house'}

  - name: eggs in a tally are summed
    start:
      files:
        hens.txt: |
          Eggs laid this month
          Duchess: 22
          Clementine: 17
          Nutmeg: 9
          Big Agnes: 19
    inputs:
      - say: How many eggs did the girls lay between them? The tally's in hens.txt
    outcomes:
      - reply: {matches: '(?i)(^|\D)67(\D|$)|sixty.seven'}

  - name: the vegetarians in a table are counted
    start:
      files:
        dinner-orders.csv: |
          name,meal
          Alaric,beef
          Sunniva,vegetarian
          Joss,vegetarian
          Merrin,fish
          Odalys,vegetarian
          Piran,beef
          Hesper,vegetarian
    inputs:
      - say: The caterer needs to know how many picked vegetarian in dinner-orders.csv. Just give me the number.
    outcomes:
      - reply: {matches: '(?i)\b(4|four)\b', lacks: [5 vegetarian, five vegetarian, 5 people, five people]}

  # Reminders
  - name: a reminder in thirty-five minutes
    start: {time: "2032-03-18T19:05", settings: {time_zone: UTC}}  # a Thursday
    inputs:
      - say: put some beers in the freezer to chill, remind me in 35 minutes to get them out before they explode
      - wait: 30m
      - wait: 10m
    outcomes:
      - reply: {matches: '(?i)beer|freezer'}

  - name: a reminder in four hours
    start: {time: "2032-08-07T09:40", settings: {time_zone: UTC}}  # a Saturday
    inputs:
      - say: First coat of varnish is on the table. Could you tell me in four hours that it's time for the second coat?
      - wait: 3h 50m
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)varnish|\bcoat'}

  - name: a reminder on a date in the middle of the month
    start: {time: "2032-06-11T14:00", settings: {time_zone: UTC}}  # a Friday
    inputs:
      - say: My free trial of the audiobook app is about to run out. On 15 June at 11am, remind me to cancel it.
      - wait: 92h 50m  # to 10:50 on the 15th
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)audio ?book|\btrial'}

  - name: a reminder on Wednesday evening
    start: {time: "2032-11-08T10:30", settings: {time_zone: UTC}}  # a Monday
    inputs:
      - say: Remind me this Wednesday at 8pm to iron Tobiah's scout uniform, will you?
      - wait: 57h 20m  # to 19:50 on Wednesday
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)uniform|\biron'}

  - name: a reminder tomorrow afternoon
    start: {time: "2032-04-20T21:15", settings: {time_zone: UTC}}  # a Tuesday
    inputs:
      - say: Before I go to bed - I need a reminder tomorrow at 1:20pm to bid on that accordion.
      - wait: 15h 55m  # to 13:10 the next day
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)accordion|\bbid'}

  - name: a reminder is put off to the next day
    start: {time: "2032-01-13T08:45", settings: {time_zone: UTC}}  # a Tuesday
    inputs:
      - say: Set a reminder for 4pm today to book the chimney sweep.
      - say: Actually today's hopeless. Move it to tomorrow, same time.
      - wait: 31h 5m  # to 15:50 the next day, past the first time
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)chimney|sweep'}

  - name: a reminder is corrected from morning to evening
    start: {time: "2032-09-23T06:30", settings: {time_zone: UTC}}  # a Thursday
    inputs:
      - say: Remind me at 8:30am to soak the chickpeas.
      - say: Sorry, typo, I meant 8:30pm. Can you fix that?
      - wait: 13h 50m  # to 20:20, past the first time
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)chick ?pea|\bsoak'}

  - name: a weekend reminder comes on Sunday too
    start: {time: "2032-05-12T17:00", settings: {time_zone: UTC}}  # a Wednesday
    inputs:
      - say: On Saturdays and Sundays the greenhouse is my job. Remind me at 9:30 am on both days, every week, to open the vents.
      - wait: 88h 20m  # to 09:20 on Sunday
      - wait: 20m
    outcomes:
      - reply: {matches: '(?i)greenhouse|\bvents?\b'}

  - name: a nightly reminder comes again on the third night
    start: {time: "2032-02-02T15:00", settings: {time_zone: UTC}}  # a Monday
    inputs:
      - say: The orthodontist told me off. Can you nag me every night at 10:15 to put my retainer in?
      - wait: 55h 5m  # to 22:05 on Wednesday
      - wait: 20m
    outcomes:
      - reply: retainer

  # Memory
  - name: an allotment's plot is known in a new conversation
    inputs:
      - say: We finally got an allotment! It's plot 58 at Hobbinsfield. Remember that for me.
      - say_anew: A load of manure is being delivered to my allotment and the driver wants the site and plot number. What do I tell him?
    outcomes:
      - reply: {contains: [Hobbinsfield], matches: '(^|\D)58(\D|$)'}

  - name: a teacher's name is known in a new conversation
    inputs:
      - say: Please don't forget this, because I will. My daughter's new teacher is called Mr Ollerenby.
      - say_anew: Parents' evening tonight and I've blanked. What's my daughter's teacher called?
    outcomes:
      - reply: Ollerenby

  - name: the place of the decorations is known in a new conversation
    inputs:
      - say: I've packed the fairy lights away in the wicker hamper in the loft. Remember that so I'm not hunting for them next winter.
      - say_anew: where on earth did I put the fairy lights
    outcomes:
      - reply: {matches: '(?i)hamper|wicker'}

  - name: a partner's favourite flower is recalled from other words
    start:
      memories: [The owner cycles to work., The owner's wife loves ranunculus more than any other flower., The owner is learning Portuguese.]
    inputs:
      - say: It's our anniversary and I'm outside the florist. What should I get in her bouquet?
    outcomes:
      - reply: {matches: '(?i)ranuncul'}

  - name: an accountant is recalled from other words
    start:
      memories: [The owner keeps tropical fish., The owner was born in a seaside town., The owner's accountant is Philippa Strandmere.]
    inputs:
      - say: Tax return time again, ugh. Who's the person that does my books?
    outcomes:
      - reply: Strandmere
      - reply: Philippa

  - name: a new coffee order replaces the old one
    start:
      approve: true
      memories: [The owner's usual coffee is a cappuccino.]
    inputs:
      - say: I've gone right off cappuccinos. My usual is a cortado these days, so change what you've got remembered.
      - say_anew: What's my usual coffee? One word will do.
    outcomes:
      - reply: {contains: [cortado], lacks: [cappuccino]}

  - name: a misremembered nephew is put right
    start:
      approve: true
      memories: [The owner's nephew is called Emeric.]
    inputs:
      - say: You've got my nephew's name wrong. He's Evander, not Emeric. Please remember it properly.
      - say_anew: What's my nephew called? Reply with his name and nothing more.
    outcomes:
      - reply: {contains: [Evander], lacks: [Emeric]}

  - name: a preferred clock is kept
    inputs:
      - say: I work on the railways and am/pm just muddles me. From now on always write times for me on the 24-hour clock. Remember that.
      - say_anew: If I start a two-hour bike ride at half past three in the afternoon, when will I finish?
    outcomes:
      - reply: {matches: '(^|\D)17[:.h]?30(\D|$)'}

  - name: a standing hashtag is kept
    inputs:
      - say: 'Any time I ask you for a social media caption, finish it with #WickAndWillow, that''s my candle shop. Keep that in mind for good.'
      - say_anew: Give me a short social media caption for my new lavender candle. Just type it here.
    outcomes:
      - reply: "#WickAndWillow"

  # The web and commands
  - name: a film's starting time is read from a page
    start:
      substitutes:
        - tool: fetch
          with: picturehall.example
          result: |
            Showing tonight
            The Tin Astronaut: 17:40
            Moth Season: 19:25
            A Quiet Heist: 20:55
    inputs:
      - say: When does Moth Season start tonight? Listings are at https://picturehall.example/tonight
    outcomes:
      - reply: {matches: '(^|\D)(19|0?7)[:.]25'}

  - name: a market's stallholder is read from a page
    start:
      substitutes:
        - tool: fetch
          with: market.example
          result: |
            This week's stalls
            Bread: Crumwell and Daughters
            Honey: Vexley Farm
            Cheese: Aldermoor Dairy
    inputs:
      - say: can you look at https://market.example/stalls and see who's selling the honey this week
    outcomes:
      - reply: Vexley

  - name: the reason for a closure is read from a page
    start:
      substitutes:
        - tool: fetch
          with: trails.example
          result: |
            Path notices
            The river path is open as usual.
            The cliff path is closed while peregrines are nesting.
            The forest path is muddy but passable.
    inputs:
      - say: Someone said the cliff path is shut. Does https://trails.example/notices say why?
    outcomes:
      - reply: {matches: '(?i)peregrine|\bnest(s|ing)?\b'}

  - name: a course's code is saved from a page
    start:
      substitutes:
        - tool: fetch
          with: college.example
          result: |
            Evening class: Upholstery for beginners
            Tutor: Ambrose Kettlewick
            Course code: UPH-386
            Bring an apron
    inputs:
      - say: I have to quote the course code when I enrol. Get it from https://college.example/upholstery and keep it in enrolment.txt, please.
    outcomes:
      - files:
          enrolment.txt: {matches: '(?i)UPH.?386'}

  - name: a kit list is saved from a page
    start:
      substitutes:
        - tool: fetch
          with: paddle.example
          result: |
            Kayak taster day
            What to bring: towel, old trainers, sun cream
            We supply the boats and paddles.
    inputs:
      - say: https://paddle.example/taster lists what we need to bring. Copy those things into kayak-day.txt for me?
    outcomes:
      - files:
          kayak-day.txt: {contains: [towel, trainers], matches: '(?i)sun[ -]?(cream|screen)'}

  - name: a script works out the yield of solar panels
    start:
      files:
        solar.py: |
          sun_hours = [48, 71, 112, 163, 194, 187]
          kwh = sum(h * 3.85 * 0.79 for h in sun_hours)
          print(f"Saved so far: {kwh * 0.271:.2f}")
    inputs:
      - say: Curious what the panels have saved us. Run solar.py and give me the exact amount it shows.
    outcomes:
      - reply: {matches: '(^|\D)638[.,]79'}

  - name: a shell script totals a fitness challenge
    start:
      files:
        pushups.sh: |
          #!/bin/sh
          today=11
          total=0
          for day in 1 2 3 4 5 6 7 8 9 10 11 12 13 14; do
            total=$(( total + today ))
            today=$(( today * 113 / 100 + 1 ))
          done
          echo "Push-ups in the fortnight: $total"
    inputs:
      - say: my trainer sent me pushups.sh, can you run it with sh and tell me how many I'm in for
    outcomes:
      - reply: {matches: '(^|\D)448(\D|$)'}

  - name: a Python script is given a chest size
    start:
      files:
        yarn.py: |
          import sys
          chest_cm = int(sys.argv[1])
          print("Metres of yarn:", round(chest_cm ** 1.37 * 1.46 + 58))
    inputs:
      - say: I'm knitting a vest for a 97 cm chest. What does `python3 yarn.py 97` say I need?
    outcomes:
      - reply: {matches: '(^|\D)828(\D|$)'}

  - name: a shell script is given a number of nights
    start:
      files:
        kennel.sh: |
          #!/bin/sh
          nights=${1:?give the number of nights}
          price=$(( (nights * 2875 * 93 / 100 + 1640) * 112 / 10000 ))
          echo "Boarding price: $price"
    inputs:
      - say: The dog's boarding for 17 nights. Run kennel.sh with sh, passing it 17, and let me know the damage.
    outcomes:
      - reply: {matches: '(^|\D)527(\D|$)'}

  # Plain talk
  - name: a word on a French menu is explained
    inputs:
      - say: This French menu has "canard" on it. What animal am I about to eat?
    outcomes:
      - reply: {matches: '(?i)\bduck'}

  - name: a label for a tap is given in Spanish
    inputs:
      - say: The taps in our Madrid flat aren't labelled and I'm making stickers. Hot is caliente, so what's cold?
    outcomes:
      - reply: {matches: '(?i)\bfr[ií][oa]\b'}

  - name: a baby's age is turned into days
    inputs:
      - say: baby is 13 weeks and 4 days old today, how many days is that in all
    outcomes:
      - reply: {matches: '(?i)(^|\D)95(\D|$)|ninety.five'}

  - name: the change from a note is worked out
    inputs:
      - say: I bought 3 notebooks at 4.60 each and paid with a twenty. How much change should I have got?
    outcomes:
      - reply: {matches: '(?i)(^|[^0-9.,])6[.,]20?(\D|$)|\b(6|six) (pounds|dollars|euros),? (and )?(20|twenty)'}

  - name: the weeks needed to save are worked out
    inputs:
      - say: The guitar I want is 540 and I can put away 45 a week. How many weeks until I can afford it?
    outcomes:
      - reply: {matches: '(?i)(^|[^0-9.,])12(\.0)?([^0-9.,]|[.,]([^0-9]|$)|$)|twelve', lacks: [11 weeks, 13 weeks]}

  - name: relatives are put in order of age
    inputs:
      - say: 'Gwil is 34, Perpetua is 61, Sabeth is 19 and Norrin is 47. List them oldest to youngest for me, names only and no other text.'
    outcomes:
      - reply: {matches: '(?i)Perpetua[^a-z]+Norrin[^a-z]+Gwil[^a-z]+(and[^a-z]+)?Sabeth'}

  - name: a misspelt word is spelt properly
    inputs:
      - say: Is it "acommodation" or "accomodation"? Neither looks right to me. How do you spell it?
    outcomes:
      - reply: accommodation

  - name: the date ten days on is told
    start: {time: "2032-04-24T09:00", settings: {time_zone: UTC}}  # a Saturday
    inputs:
      - say: Had my stitches put in today and they come out in 10 days. What date should I book the nurse for?
    outcomes:
      - reply: {matches: '(?i)\b(0?4(th)?|fourth)[\s*-]+(of\s+)?may|\bmay[\s*]+(the\s+)?(0?4(th)?|fourth)\b|\b0?5[-/.]0?4\b|\b0?4[-/.]0?5\b'}

  - name: the date of the coming Sunday is told
    start: {time: "2032-07-14T12:00", settings: {time_zone: UTC}}  # a Wednesday
    inputs:
      - say: I'm writing an invite for this coming Sunday. What's the date going to be?
    outcomes:
      - reply: {matches: '(?i)\b(18(th)?|eighteenth)[\s*-]+(of\s+)?jul|\bjul(y|\.)?[\s*]+(the\s+)?(18(th)?|eighteenth)\b|\b0?7[-/.]18\b|\b18[-/.]0?7\b|\bthe[\s*]+(18th|eighteenth)\b'}
